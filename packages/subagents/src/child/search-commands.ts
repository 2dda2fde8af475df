// Proves that a command line only searches. It knows a small part of the shell's language, and refuses the rest.

interface Word {
  text: string;
  /** The text before the first wildcard or brace that the shell would expand. */
  beforeWildcard?: string;
}

const PIECE =
  /'([^']*)'|"((?:[^"\\$`]|\\[^\n]|\$(?=["|)]))*)"|\\([^\n])|([\p{L}\p{N}_./,:=+@%^~!*?[\]{}-]+|\$(?=[ \t]|$))/uy;
const BETWEEN = /[ \t]+(?:2>[ \t]*\/dev\/null|2>&1)(?=[ \t|;&]|$)|[ \t]*(\|\|?|&&|;)|[ \t]+/y;

const FIND_OPTIONS =
  /^-([HLPE]|\d+[bcwkMG]?|i?(name|path|wholename|regex|lname)|regextype|x?type|(max|min)depth|depth|[acm](time|min|newer)|newer\w*|size|empty|perm|daystart|samefile|inum|no(user|group|leaf)|user|group|readable|writable|executable|links|not|and|or|a|o|prune|print[0f]?|ls|quit|xdev|mount|follow|true|false)$/;

/** For each command, whether one of its options is harmless. */
const HARMLESS: Record<string, (option: string) => boolean> = {
  ls: () => true,
  // GNU and BSD grep cannot write or start anything, but some systems' `grep` is ugrep.
  grep: (option) => !/^--(-|filter|pager|view|query|config|save)|^-[^-]*Q/.test(option),
  rg: (option) => !/^--(pre|hostname-bin|search-zip)(=|$)|^-(?!-).*z/.test(option),
  find: (option) => FIND_OPTIONS.test(option),
};

const HAS_RISKY_OPTIONS = ["rg", "find"];

/** What models put around a search: a change of folder, and filters that shorten its output and name no file. */
const AROUND_SEARCH = /^(cd [^-].*|(head|tail)( -n ?\+?\d+| -\d+)?|wc( -[lwc])?)$/;

/** Whether the line searches with `commands`, and cannot write a file or start another program. */
export function onlySearches(line: string, commands: string[]): boolean {
  const parts = split(line.trim().replace(/(?<=[^\\;]);$/, ""));
  const searches = parts?.filter((words) => !isAroundSearch(words)) ?? [];
  return searches.length > 0 && searches.every((words) => isHarmlessSearch(words, commands));
}

/** The longest start of a line that only searches, once its wildcards cannot become options. */
export function nearestSearch(line: string, commands: string[]): string | undefined {
  const tamed = line.replace(
    /'[^']*'|"[^"]*"|( -(?:i?name|i?path|g|-glob) )(\*[^\s'"]*)| \*/g,
    (piece, option, pattern) => (option ? `${option}'${pattern}'` : piece === " *" ? " ./*" : piece),
  );
  return [...tamed.matchAll(/\s*(?:[|;&>\n]|$)|\s(?:-exec|-ok|-delete|#)/g)]
    .map(({ index }) => tamed.slice(0, index))
    .findLast((start) => onlySearches(start, commands));
}

/** The file of a line that starts like `cat FILE`. */
export function fileShownBy(line: string): string | undefined {
  const [program, ...args] = split(line.replace(/\|.*/s, "").trim())?.[0] ?? [];
  const file = args.at(-1);
  const shows = /^(cat|head|tail|less|more)$/.test(program?.text ?? "");
  return shows && file?.beforeWildcard === undefined && !file?.text.startsWith("-") ? file?.text : undefined;
}

function isAroundSearch(words: Word[]): boolean {
  // A quoted "cd x/run" is one word, and names a program.
  return /^[a-z]+$/.test(words[0]?.text ?? "") && AROUND_SEARCH.test(words.map(({ text }) => text).join(" "));
}

function isHarmlessSearch([program, ...args]: Word[], commands: string[]): boolean {
  const isHarmless = program && commands.includes(program.text) && HARMLESS[program.text];
  if (!isHarmless) return false;
  return args.every((word) => {
    if ((HAS_RISKY_OPTIONS.includes(program.text) || word.text.includes("{")) && mayBecomeOption(word)) return false;
    return !word.text.startsWith("-") || isHarmless(word.text);
  });
}

/** A wildcard can match a file that is named like an option, such as `-delete`, and braces can spell one. */
function mayBecomeOption({ beforeWildcard }: Word): boolean {
  return beforeWildcard !== undefined && /^(-[^=]*)?$/.test(beforeWildcard);
}

/** The words of each command in a line. Undefined when the line has any other syntax. */
function split(line: string): Word[][] | undefined {
  let words: Word[] = [];
  const parts = [words];
  let word: Word | undefined;
  for (let at = 0; at < line.length; ) {
    PIECE.lastIndex = BETWEEN.lastIndex = at;
    const gap = BETWEEN.exec(line);
    const piece = gap ?? PIECE.exec(line);
    if (!piece) return undefined;
    at += piece[0].length;
    if (gap) {
      word = undefined;
      if (!gap[1]) continue;
      words = [];
      parts.push(words);
      continue;
    }
    if (!word) {
      word = { text: "" };
      words.push(word);
    }
    const [, single, double, escaped, bare] = piece;
    const wildcard = bare?.search(/[*?[{]/) ?? -1;
    if (wildcard >= 0) word.beforeWildcard ??= word.text + bare?.slice(0, wildcard);
    word.text += single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped ?? bare;
  }
  return parts;
}

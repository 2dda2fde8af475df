import { basename } from "node:path";
import { matchesPattern } from "../policy/wildcard.ts";

/** Words that mean the same, by the command that they follow. The first of each group is its usual form. */
const SYNONYMS: Record<string, string[]> = {
  rm: ["-r -R --recursive", "-f --force"],
  cp: ["-r -R --recursive", "-f --force"],
  mv: ["-f --force"],
  chmod: ["-R --recursive", "777 0777 a+rwx"],
  chown: ["-R --recursive"],
  kill: ["-9 -KILL -SIGKILL"],
  sed: ["-i --in-place"],
  curl: ["-X --request", "-d --data", "-k --insecure"],
  "git push": ["-f --force", "-d --delete"],
  "git clean": ["-f --force"],
  "git checkout": ["-f --force"],
  "git branch": ["-d --delete", "-f --force"],
  "git commit": ["-n --no-verify", "-a --all"],
  "git add": ["-A --all", "-f --force"],
  npm: ["install i add", "uninstall remove rm un", "run run-script", "-g --global"],
  pnpm: ["install i", "remove rm uninstall", "-g --global"],
  docker: ["-f --force", "-a --all"],
};

/** Their flags are whole words after one dash. */
const ONE_DASH = /^(find|java|go|terraform|tofu|gcc|clang|ffmpeg|openssl|xcodebuild|kill)$/;

interface Parts {
  flags: string[];
  operands: string[];
  /** Where the operands could start, since one that follows a flag may be that flag's value. */
  starts: number[];
}

function partsOf(program: string, words: string[], synonyms: string[][]): Parts {
  const usual = (word: string): string => {
    const isCutShort = (long: string): boolean => word.length > 2 && word.startsWith("--") && long.startsWith(word);
    return synonyms.find((group) => group.includes(word) || group.some(isCutShort))?.[0] ?? word;
  };
  const parts: Parts = { flags: [], operands: [], starts: [0] };
  const dashes = words.indexOf("--");
  for (const [index, word] of words.entries()) {
    if (index === dashes) continue;
    if (!/^-./.test(word) || (dashes >= 0 && index > dashes)) {
      const mayBeValue = parts.starts.at(-1) === parts.operands.length && /^-[^=]+$/.test(words[index - 1] ?? "");
      parts.operands.push(usual(word).replace(/^\.\/(?=.)|(?<=.)\/$/g, ""));
      if (mayBeValue && parts.starts.length < 8) parts.starts.push(parts.operands.length);
    } else if (/^-[a-z]+$/i.test(word) && !ONE_DASH.test(program)) {
      parts.flags.push(...[...word.slice(1)].map((letter) => usual(`-${letter}`)));
    } else {
      parts.flags.push(usual(word));
    }
  }
  return parts;
}

/**
 * Tests whether a pattern means this command in another spelling: the program by another path or with a version, flags
 * in another order or form, or options before the subcommand.
 */
export function otherSpellings([written = "", ...args]: string[]): (pattern: string) => boolean {
  const program = basename(written)
    .toLowerCase()
    .replace(/\.exe$/, "");
  const tests = [...new Set([program, program.replace(/^(python|pip)[\d.]+$/, "$1")])].map((name) =>
    spellingsOf(name, args),
  );
  return (pattern) => tests.some((test) => test(pattern));
}

function spellingsOf(program: string, args: string[]): (pattern: string) => boolean {
  let read: { synonyms: string[][]; command: Parts } | undefined;
  return (pattern) => {
    if (!pattern.startsWith(program) || (pattern.length > program.length && pattern[program.length] !== " "))
      return false;
    if (matchesPattern(pattern, [program, ...args].join(" "))) return true;
    read ??= readCommand(program, args);
    const { command } = read;
    const words = pattern.split(/ +/).slice(1);
    const wanted = partsOf(program, words, read.synonyms);
    const hasFlag = (flag: string): boolean =>
      command.flags.some((given) => matchesPattern(flag, given) || given.startsWith(`${flag}=`));
    if (!wanted.flags.every(hasFlag)) return false;
    if (!pattern.includes("*") && command.flags.some((flag) => !wanted.flags.includes(flag))) return false;
    // In `git push --force*` the star stands for the operands too.
    const open = pattern.endsWith("*") && words.at(-1)?.startsWith("-") ? ["*"] : [];
    const operands = [program, ...wanted.operands, ...open].join(" ").replace(/( \*)+/g, " *");
    // With `rm` and its like, each operand is a target of its own.
    const each = /^(rm|rmdir|shred)$/.test(program) ? command.operands.map((operand) => [operand]) : [];
    const readings = [...command.starts.map((start) => command.operands.slice(start)), ...each];
    return readings.some((reading) => matchesPattern(operands, [program, ...reading].join(" ")));
  };
}

function readCommand(program: string, args: string[]): { synonyms: string[][]; command: Parts } {
  const key = program === "git" ? `git ${args[0]}` : program;
  const synonyms = (Object.hasOwn(SYNONYMS, key) ? (SYNONYMS[key] ?? []) : []).map((group) => group.split(" "));
  const command = partsOf(program, args, synonyms);
  const { flags, operands } = command;
  if (key === "git push" && operands.some((ref) => ref.startsWith("+"))) flags.push("-f");
  if (key === "git push" && operands.some((ref) => ref.startsWith(":"))) flags.push("-d");
  if (key === "git branch" && flags.includes("-d") && flags.includes("-f")) flags.push("-D");
  if (key === "git branch" && flags.includes("-D")) flags.push("-d", "-f");
  return { synonyms, command };
}

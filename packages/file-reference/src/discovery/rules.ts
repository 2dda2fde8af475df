// Claude Code's rule files: Markdown under `.claude/rules/`, whose frontmatter may limit them to some paths.
import { closeSync, constants, openSync, readdirSync, readSync, type Stats, statSync } from "node:fs";
import { sep } from "node:path";
import { parseFrontmatter } from "@earendil-works/pi-coding-agent";
import { decodeText } from "@pi-kin/prompt-sections/decode";
import { realPath } from "@pi-kin/prompt-sections/project";
import { causeOf, FRONTMATTER } from "../loading/read.ts";

export interface Rule {
  path: string;
  /** Empty for a rule that always applies. */
  patterns: string[];
}

type Warn = (path: string, problem: string) => void;

const MAX_ENTRIES = 10_000;
/** `._a.md` is what macOS leaves beside `a.md` on other file systems. */
const NEVER_RULES = /^(\.git|node_modules|\._.*)$/;
/** Most frontmatter ends within this, and decoding more of each rule would slow the start. */
const USUAL_BYTES = 512;
const head = Buffer.allocUnsafe(16 * 1024);

/** The rules under a folder, sorted. Links are followed, to each real folder once. */
export function readRules(top: string, warn: Warn): Rule[] {
  const rules: Rule[] = [];
  const folders = new Map([[realPath(top), top]]);
  let left = MAX_ENTRIES;
  for (const folder of folders.values()) {
    try {
      const entries = readdirSync(folder, { withFileTypes: true });
      left -= entries.length;
      if (left < 0) throw new Error(`the search for rules passed ${MAX_ENTRIES} files and folders, and ends here`);
      for (const entry of entries.filter(({ name }) => !NEVER_RULES.test(name))) {
        const path = folder + sep + entry.name;
        const kind = entry.isSymbolicLink() ? statOf(path) : entry;
        if (kind?.isDirectory()) folders.set(realPath(path), folders.get(realPath(path)) ?? path);
        else if (/\.md$/i.test(path)) rules.push({ path, patterns: kind?.isFile() ? patternsOf(path, warn) : [] });
      }
    } catch (error) {
      warn(folder, causeOf(error));
      if (left < 0) break;
    }
  }
  return rules.sort((a, b) => (a.path < b.path ? -1 : 1));
}

function patternsOf(path: string, warn: Warn): string[] {
  const start = headOf(path, USUAL_BYTES);
  if (!start.includes("---")) return [];
  const yaml = (FRONTMATTER.exec(start) ?? FRONTMATTER.exec(headOf(path, head.length)))?.[1];
  if (!yaml?.includes("paths")) return [];
  try {
    return pathsIn(yaml);
  } catch (error) {
    // Not the parser's words, which quote the file: it may be a link to one that must not be read.
    const line = (error as { linePos?: { line: number }[] }).linePos?.[0]?.line;
    const cause = line ? `its frontmatter is not valid YAML at line ${line + 1}` : '"paths" must be a list of globs';
    warn(path, `${cause}, so the rule always applies`);
    return [];
  }
}

// Each text has one way to match these, so that no frontmatter can make the search backtrack for long.
const QUOTED = String.raw`"[^"\\\n]*"|'[^'\n]*'`;
const SCALAR = String.raw`(?:${QUOTED}|[\w*{./!][^\s"'#:]*(?:(?<=,) [^\s"'#:]+)*)`;
const LIST = String.raw`(?:\n *- +${SCALAR})+|\[(?:${SCALAR}|(?:${QUOTED})(?:, ?(?:${QUOTED}))+)\]`;
const OTHER_KEYS = String.raw`(?:(?!paths:)[\w-]+: (?:${QUOTED}|[^\s!-/:-@[-\x60{-~][^\n:#]*)\n)*`;
const USUAL_FORM = new RegExp(String.raw`^${OTHER_KEYS}paths: *(${LIST}|(?<= )(?!null\b)${SCALAR})\n${OTHER_KEYS}$`);
const ITEM = new RegExp(SCALAR, "g");

/** The globs in a rule's frontmatter. Throws when it cannot be understood. */
export function pathsIn(yaml: string): string[] {
  // The YAML parser is too slow for hundreds of rules at start-up, so the usual form is read directly.
  const usual = USUAL_FORM.exec(yaml)?.[1]?.replace(/^\[(.*)\]$/, "$1");
  const paths = usual
    ? usual.match(ITEM)?.map((item) => item.replace(/^["']|["']$/g, ""))
    : parseFrontmatter(`---\n${quoteGlobs(yaml)}---`).frontmatter.paths;
  const list = [paths ?? []].flat();
  if (!list.every((item) => typeof item === "string")) throw new Error("not a list of globs");
  // A comma inside braces belongs to its glob.
  return list.flatMap((item) => item.split(/,(?![^{}]{0,256}\})/).map((glob) => glob.trim())).filter(Boolean);
}

/** YAML would take an unquoted `*`, `{` or `!` for its own syntax, but people write globs that way. */
function quoteGlobs(yaml: string): string {
  return yaml.replace(/^( *- +|\w+: +)([*{!][^\n"'#]*)$/gm, "$1'$2'");
}

/** Empty for a file that cannot be read. Loading it then names the cause. */
function headOf(path: string, bytes: number): string {
  try {
    const file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      return decodeText(head.subarray(0, readSync(file, head, 0, bytes, 0)));
    } finally {
      closeSync(file);
    }
  } catch {
    return "";
  }
}

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

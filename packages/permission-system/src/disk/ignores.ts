import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import ignore from "ignore";
import { statOf, under } from "./paths.ts";
import type { Entry } from "./tree.ts";

/** `unignored` says that a `!` line matched last. */
type Test = (relative: string, kind: Entry["kind"]) => { ignored: boolean; unignored: boolean };

const MAX_CACHED = 500;
const tests = new Map<string, Test>();

/** Tests entries against lines in the form of a .gitignore. */
export function ignoreLines(text: string): Test {
  const cached = tests.get(text);
  if (cached) return cached;
  // Trying 200 patterns on a path is slow. Only a line whose longest plain part is in the path can match it.
  const lines = text
    .split(/\r?\n/)
    .filter((line) => line.trim() && !line.startsWith("#"))
    .map((line) => {
      const parts = line.replace(/^\ufeff?!?/, "").split(/\[.*\]|\\.|[*?/\s]/);
      return { line, plain: parts.reduce((a, b) => (b.length > a.length ? b : a)) };
    });
  const anyPlain = new RegExp(lines.map(({ plain }) => plain.replace(/\W/g, "\\$&")).join("|"));
  const matchers = new Map<string, ignore.Ignore>();
  const test: Test = (relative, kind) => {
    const likely = (anyPlain.test(relative) ? lines : [])
      .filter(({ plain }) => relative.includes(plain))
      .map(({ line }) => line);
    if (likely.length === 0) return { ignored: false, unignored: false };
    const key = likely.join("\n");
    if (matchers.size > MAX_CACHED) matchers.clear();
    const matcher = matchers.get(key) ?? ignore({ ignorecase: false, allowRelativePaths: true }).add(key);
    matchers.set(key, matcher);
    return matcher.test(kind === "folder" ? `${relative}/` : relative);
  };
  if (tests.size > MAX_CACHED) tests.clear();
  tests.set(text, test);
  return test;
}

/** Tells which entries the .gitignore files of their repository leave out. */
export function gitIgnores(): (entry: Entry) => boolean {
  type Level = { folder: string; test: Test };
  const known = new Map<string, Level[] | undefined>();
  /** Nearest first, and undefined outside a repository. */
  const levelsOf = (folder: string): Level[] | undefined => {
    if (known.has(folder)) return known.get(folder);
    const above = statOf(join(folder, ".git"))
      ? []
      : dirname(folder) === folder
        ? undefined
        : levelsOf(dirname(folder));
    const file = join(folder, ".gitignore");
    const own = above && statOf(file)?.isFile() ? [{ folder, test: ignoreLines(readFileSync(file, "utf8")) }] : [];
    known.set(folder, above && [...own, ...above]);
    return known.get(folder);
  };
  return ({ path, kind }) => {
    for (const { folder, test } of levelsOf(dirname(path)) ?? []) {
      const { ignored, unignored } = test(under(folder, path) ?? path, kind);
      if (ignored || unignored) return ignored;
    }
    return false;
  };
}

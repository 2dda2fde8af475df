import { type Dirent, readdirSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import ignore from "ignore";
import { matchesGlob } from "../policy/wildcard.ts";
import { absolute, followLinks, isFolder, statOf, under } from "./paths.ts";

const MAX_ENTRIES = 100_000;
const MAX_CACHED_FOLDERS = 20_000;
/** Judged as one entry. They are huge, and the keys in them are other people's test data. */
const NOT_ENTERED = new Set([".git", "node_modules", ".venv", "site-packages", "__pycache__"]);

export interface Entry {
  name: string;
  /** From the root of the walk, with `/`. */
  relative: string;
  path: string;
  kind: "file" | "folder" | "link";
  depth: number;
}

export interface Walk {
  /** False leaves an entry out, and all that is under it. */
  keeps?(entry: Entry): boolean;
  followsLinks?: boolean;
  maxDepth?: number;
}

const listings = new Map<string, { changed: number; entries: Dirent[] }>();

function list(folder: string): Dirent[] {
  const changed = statOf(folder)?.ctimeMs;
  if (changed === undefined) return [];
  const cached = listings.get(folder);
  if (cached?.changed === changed) return cached.entries;
  try {
    const entries = readdirSync(folder, { withFileTypes: true });
    if (listings.size >= MAX_CACHED_FOLDERS) listings.clear();
    // A second change within one tick of the file system's clock would leave the same time.
    if (Date.now() - changed > 2000) listings.set(folder, { changed, entries });
    return entries;
  } catch {
    return [];
  }
}

/** What lies under a folder, nearest first. `complete` is false past the cap. */
export function walkTree(root: string, walk: Walk = {}): { entries: Entry[]; complete: boolean } {
  const entries: Entry[] = [];
  const folders = [{ path: root, relative: "", depth: 0 }];
  const followed = new Set<string>();
  let seen = 0;
  for (const folder of folders) {
    if (folder.depth >= (walk.maxDepth ?? Number.POSITIVE_INFINITY)) continue;
    for (const item of list(folder.path)) {
      if (++seen > MAX_ENTRIES) return { entries, complete: false };
      const { name } = item;
      const path = folder.path === sep ? sep + name : folder.path + sep + name;
      const kind = item.isDirectory() ? "folder" : item.isSymbolicLink() ? "link" : "file";
      const entry: Entry = { name, path, kind, relative: folder.relative + name, depth: folder.depth + 1 };
      if (walk.keeps?.(entry) === false) continue;
      entries.push(entry);
      const target = kind === "link" && walk.followsLinks && isFolder(path) ? followLinks(path) : undefined;
      if (NOT_ENTERED.has(name) || (kind !== "folder" && (!target || followed.has(target)))) continue;
      if (target) followed.add(target);
      folders.push({ path: target ?? path, relative: `${entry.relative}/`, depth: entry.depth });
    }
  }
  return { entries, complete: true };
}

/** The paths that a shell makes of a pattern. Undefined when there are more than `limit`. */
export function expandGlob(cwd: string, pattern: string, limit: number): string[] | undefined {
  let found = [""];
  for (const [index, part] of pattern.split("/").entries()) {
    const extend = (start: string, name: string): string => (index ? `${start}/${name}` : name);
    if (!/[*?[]/.test(part.replace(/\\./g, ""))) {
      found = found.map((start) => extend(start, part.replace(/\\(.)/g, "$1")));
      continue;
    }
    const fits = ({ name }: Dirent): boolean => (name[0] !== "." || part[0] === ".") && matchesGlob(part, name);
    const namesIn = (start: string): Dirent[] => list(absolute(cwd, extend(start, "."))).filter(fits);
    found = found.flatMap((start) => namesIn(start).map(({ name }) => extend(start, name)));
    if (found.length > limit) return undefined;
  }
  return found.filter((path) => statOf(absolute(cwd, path))).sort();
}

/** Tests entries against lines in the form of a .gitignore. `unignored` says that a `!` line matched last. */
export function ignoreLines(
  lines: string,
): (relative: string, kind: Entry["kind"]) => ReturnType<ignore.Ignore["test"]> {
  const matcher = ignore({ ignorecase: false, allowRelativePaths: true }).add(lines);
  return (relative, kind) => matcher.test(kind === "folder" ? `${relative}/` : relative);
}

/** Tells which entries the .gitignore files of their repository leave out. */
export function gitIgnores(): (entry: Entry) => boolean {
  type Level = { folder: string; test: ReturnType<typeof ignoreLines> };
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

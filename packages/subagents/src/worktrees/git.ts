import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { cpSync, existsSync, rmSync } from "node:fs";
import { devNull, tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import pLimit from "p-limit";
import type { Worktree } from "../data/worktree.ts";

export const SNAPSHOT_MESSAGE = "Uncommitted edits at the start of a subagent's work";

/** Where git runs. */
export interface Checkout {
  cwd: string;
  env?: Record<string, string>;
  signal?: AbortSignal;
}

/** For commands that read every worktree's records, and so fail on a worktree that is half made. */
export const oneAtATime = pLimit(1);

/** The process's environment without the variables by which a git hook names the parent's repository and index. */
export function plainEnvironment(): NodeJS.ProcessEnv {
  const { GIT_DIR: _dir, GIT_WORK_TREE: _tree, GIT_INDEX_FILE: _index, ...rest } = process.env;
  return rest;
}

/** Runs git with no hooks. `paths` go to its standard input, each ended by a NUL. */
export function git({ cwd, env, signal }: Checkout, args: string[], paths: string[] = []): Promise<string> {
  const config = [`core.hooksPath=${devNull}`, "core.fsmonitor=", "core.quotePath=false"].flatMap((one) => ["-c", one]);
  const limits = { signal, timeout: 600_000, maxBuffer: 256 * 1024 * 1024 };
  const options = { cwd, env: { ...plainEnvironment(), LC_ALL: "C", ...env }, ...limits };
  return new Promise((done, fail) => {
    const { stdin } = execFile("git", [...config, ...args], options, (error, stdout, stderr) =>
      error ? fail(new Error(causeIn(stderr) || error.message)) : done(stdout.replace(/\n$/, "")),
    );
    stdin?.on("error", () => undefined).end(paths.map((path) => `${path}\0`).join(""));
  });
}

/** Git's errors without its hints and progress. */
function causeIn(stderr: string): string {
  const errors = [...stderr.matchAll(/^(?:error|fatal): (.*)/gm)].map((match) => match[1]);
  return errors.slice(0, 5).join("; ") || stderr.trim();
}

/** The lines of git's output, or its paths when `args` has `-z`. */
export async function list(at: Checkout, args: string[]): Promise<string[]> {
  return (await git(at, args)).split(args.includes("-z") ? "\0" : "\n").filter(Boolean);
}

/** The path in a line of `ls-tree` or `ls-files --stage`. */
export const pathOf = (entry: string): string => entry.slice(entry.indexOf("\t") + 1);

/** For commands on commits and branches, which need no files. */
export function repositoryOf({ repository, origin }: Worktree): Checkout {
  return repository ? { cwd: repository, env: { GIT_DIR: repository } } : { cwd: origin };
}

export function treeOf({ path }: Worktree): Checkout {
  // A submodule's config names its own folder as the work tree. And with the `.git` file gone, git would search upwards.
  return { cwd: path, env: { GIT_WORK_TREE: path, GIT_CEILING_DIRECTORIES: dirname(path) } };
}

export function commitOf(at: Checkout, ref: string): Promise<string | undefined> {
  return git(at, ["rev-parse", "--quiet", "--verify", `${ref}^{commit}`]).catch(() => undefined);
}

/** With `only`, the files that were deleted or renamed. A renamed file has its new name. */
export function changedPaths(at: Checkout, from: string, to: string, only?: "D" | "R"): Promise<string[]> {
  const filter = only ? ["-M", `--diff-filter=${only}`] : [];
  return list(at, ["diff-tree", "-r", "-z", "--name-only", ...filter, from, to]);
}

/** Gives `work` a copy of the checkout's index, so that the real one stays as it is. */
export async function withIndexCopy<T>(at: Checkout, work: (copy: Checkout) => Promise<T>): Promise<T> {
  const index = resolve(at.cwd, await git(at, ["rev-parse", "--git-path", "index"]));
  const copy = join(tmpdir(), `pi-kin-index-${randomUUID()}`);
  try {
    // The copy keeps its time, by which git knows which entries to distrust.
    if (existsSync(index)) cpSync(index, copy, { preserveTimestamps: true });
    return await work({ ...at, env: { ...at.env, GIT_INDEX_FILE: copy } });
  } finally {
    rmSync(copy, { force: true });
  }
}

export interface Files {
  /** A git tree of the files as they are on disk. */
  tree: string;
  /** Untracked repositories inside the checkout. A tree cannot hold their files. */
  nested: string[];
}

/** Records a checkout's files, less the ignored ones and the untracked ones that `leaveOut` picks. */
export function recordFiles(at: Checkout, leaveOut: (path: string) => boolean): Promise<Files> {
  return withIndexCopy(at, async (copy) => {
    // Git before 2.34 has no --sparse.
    await git(copy, ["add", "--update", "--sparse"]).catch(() => git(copy, ["add", "--update"]));
    const others = await list(copy, ["ls-files", "-z", "--others", "--exclude-standard"]);
    const untracked = others.filter((path) => !leaveOut(path));
    const files = untracked.filter((path) => !path.endsWith("/"));
    // Unlike `git add`, this takes files outside a sparse checkout's set, and files that have just been deleted.
    if (files.length > 0) await git(copy, ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], files);
    return { tree: await git(copy, ["write-tree"]), nested: untracked.filter((path) => path.endsWith("/")) };
  });
}

/** A commit of `tree` on top of `parent`, or `parent` itself if it has that tree. No ref moves. */
export async function commitTree(
  at: Checkout,
  tree: string,
  parent: string | undefined,
  message: string,
): Promise<string> {
  if (parent && tree === (await git(at, ["rev-parse", `${parent}^{tree}`]))) return parent;
  const commit = ["commit-tree", "--no-gpg-sign", "-m", message, ...(parent ? ["-p", parent] : []), tree];
  const anonymous = ["-c", "user.name=pi-kin", "-c", "user.email=pi-kin@localhost"];
  return git(at, commit).catch(() => git(at, [...anonymous, ...commit]));
}

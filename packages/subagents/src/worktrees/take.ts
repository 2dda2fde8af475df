// What the user can do with a finished run's branch: read it, apply it, or discard it.
import { existsSync, lstatSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Work, Worktree, WorktreeOutcome } from "../data/worktree.ts";
import {
  type Checkout,
  changedPaths,
  commitOf,
  git,
  list,
  oneAtATime,
  pathOf,
  repositoryOf,
  withIndexCopy,
} from "./git.ts";
import { foldersAbove } from "./ignored.ts";
import { readRecord, removeRecord, writeRecord } from "./record.ts";
import { removeTree } from "./remove.ts";
import { worktreeNotes } from "./wording.ts";

const refOf = ({ branch }: Work): string => `refs/heads/${branch}`;

export function diffOf(worktree: Worktree, work: Work): Promise<string> {
  return git(repositoryOf(worktree), ["diff-tree", "-p", "-M", work.from, refOf(work)]);
}

/** The parent's files that the work deletes and that are not in its HEAD, so that git could not bring them back. */
export async function uncommittedDeletions({ origin }: Worktree, work: Work): Promise<string[]> {
  if (!existsSync(origin)) return [];
  const at = { cwd: origin };
  const deleted = (await changedPaths(at, work.from, refOf(work), "D")).filter((path) =>
    existsSync(join(origin, path)),
  );
  if (deleted.length === 0) return [];
  const committed = new Set(await list(at, ["ls-tree", "-r", "-z", "--name-only", "HEAD"]).catch(() => []));
  return deleted.filter((path) => !committed.has(path));
}

/**
 * Merges the work into the parent's files, three ways, through a copy of the index. Returns the files that conflict.
 * If there are any, it changes nothing unless `markConflicts` is set. An error says if it has changed any.
 */
export function applyWork({ origin }: Worktree, work: Work, markConflicts: boolean): Promise<string[]> {
  if (!existsSync(origin)) throw new Error(`the checkout that it started from, ${origin}, is gone`);
  return withIndexCopy({ cwd: origin }, async (at) => {
    const paths = await changedPaths(at, work.from, refOf(work));
    await readIntoIndex(at, paths);
    const differing = new Set(await list(at, ["diff-index", "--cached", "-z", "--name-only", refOf(work)]));
    const done = paths.filter((path) => !differing.has(path));
    if (done.length === paths.length) return [];
    const obstacle = await inTheWay(
      at,
      work,
      paths.filter((path) => differing.has(path)),
    );
    if (obstacle) throw new Error(`your file ${obstacle} is in the way`);
    // The patch goes through a file, because the files in it may have any encoding.
    const patch = `${at.env?.GIT_INDEX_FILE}.patch`;
    const rest = ["--", ...done.map((path) => `:(exclude,literal)${path}`)];
    try {
      await git(at, ["diff-tree", "-p", "-M", "--binary", `--output=${patch}`, work.from, refOf(work), ...rest]);
      const conflicts = await withIndexCopy(at, (trial) => merge(trial, ["--cached", patch]));
      if (conflicts.length > 0 && !markConflicts) return conflicts;
      return await merge(at, [patch]).catch(async ({ message }: Error) => {
        // Git removes each file before it writes the first. This brings back the missing ones, and overwrites none.
        await git(at, ["checkout-index", "--quiet", "-z", "--stdin"], paths).catch(() => undefined);
        throw new Error(`${message}. Part of it may have been applied`);
      });
    } finally {
      await rm(patch, { force: true });
    }
  });
}

/** `git apply` takes our side of the merge from the index, so the copy gets these files as they are on disk. */
async function readIntoIndex(at: Checkout, paths: string[]): Promise<void> {
  // Where the work puts a file in the place of a folder, the folder's files are among the paths.
  const folders = new Set(paths.flatMap(foldersAbove));
  const files = paths.filter((path) => !(folders.has(path) && isFolder(at, path)));
  // Git does not look at a file that is marked assume-unchanged or skip-worktree, so its entry is made anew.
  const present = files.filter((path) => existsSync(join(at.cwd, path)));
  await git(at, ["update-index", "--force-remove", "-z", "--stdin"], present);
  const update = ["update-index", "--add", "--remove", "--replace", "--ignore-skip-worktree-entries"];
  await git(at, [...update, "-z", "--stdin"], files);
}

const isFolder = ({ cwd }: Checkout, path: string): boolean =>
  existsSync(join(cwd, path)) && lstatSync(join(cwd, path)).isDirectory();

/** `git apply` would write a renamed file over the user's, and fail half-way between a file and a folder. */
async function inTheWay(at: Checkout, work: Work, paths: string[]): Promise<string | undefined> {
  const changing = new Set(paths);
  const isBlocked = (folder: string): boolean =>
    !changing.has(folder) && existsSync(join(at.cwd, folder)) && !isFolder(at, folder);
  const known = new Set(await list(at, ["ls-files", "-z"]));
  const renamed = await changedPaths(at, work.from, refOf(work), "R");
  const folders = [...new Set(paths.flatMap(foldersAbove))];
  const replaced = folders.filter((folder) => changing.has(folder)).map((folder) => `:(literal)${folder}/`);
  const inReplaced = replaced.length > 0 ? await list(at, ["ls-files", "-z", "--cached", "--others", ...replaced]) : [];
  return (
    renamed.find((path) => changing.has(path) && known.has(path)) ??
    folders.find(isBlocked) ??
    inReplaced.find((path) => !changing.has(path))
  );
}

/** Returns the files that conflict. */
async function merge(at: Checkout, args: string[]): Promise<string[]> {
  const unmerged = async (): Promise<string[]> => [
    ...new Set((await list(at, ["ls-files", "-z", "--unmerged"])).map(pathOf)),
  ];
  const before = await unmerged();
  try {
    await git(at, ["apply", "--3way", "--whitespace=nowarn", ...args]);
    return [];
  } catch (error) {
    const conflicts = (await unmerged()).filter((path) => !before.includes(path));
    if (conflicts.length > 0) return conflicts;
    throw new Error(inPlainWords((error as Error).message));
  }
}

function inPlainWords(gitSays: string): string {
  const gone = /([^;]+): does not exist in index/.exec(gitSays)?.[1];
  const changed = /([^;]+): (patch does not apply|already exists|does not match)/.exec(gitSays)?.[1];
  if (gone) return `it changes ${gone.trim()}, which has been deleted or renamed here`;
  return changed ? `${changed.trim()} has changed here in a way that cannot be merged` : gitSays;
}

export async function branchExists(worktree: Worktree, work: Work): Promise<boolean> {
  return (await commitOf(repositoryOf(worktree), refOf(work))) !== undefined;
}

/** Deletes the branch, and says what the run's state is now. Only a discard also removes a tree that was kept. */
export async function finishWork(
  worktree: Worktree,
  work: Work,
  fate: NonNullable<Work["fate"]>,
): Promise<WorktreeOutcome> {
  const { path } = worktree;
  const at = repositoryOf(worktree);
  const commit = await commitOf(at, refOf(work));
  if (commit) await oneAtATime(() => git(at, ["branch", "--delete", "--force", work.branch]));
  if (fate === "discarded") await removeTree(worktree);
  const treeKept = existsSync(path);
  // What a resumed child does in the kept tree is then counted from the applied commit.
  if (!treeKept) removeRecord(path);
  else if (commit) writeRecord(path, { whole: true, ...readRecord(path), base: commit });
  const notes = [worktreeNotes.fate[fate], treeKept && worktreeNotes.kept(path, worktreeNotes.holdsMore)];
  return { worktreeNote: notes.filter(Boolean).join("\n"), work: { ...work, fate }, treeKept };
}

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Worktree } from "../data/worktree.ts";
import { git, oneAtATime, repositoryOf, treeOf } from "./git.ts";
import { readRecord, removeRecord, writeRecord } from "./record.ts";

/** Whether the tree is there with its checkout finished. Only such a tree can hold a child's work. */
export async function isWhole(worktree: Worktree): Promise<boolean> {
  const { path } = worktree;
  if (!existsSync(path)) return false;
  const record = readRecord(path);
  if (record) return record.whole;
  // The first release kept no record. Git holds this lock until its checkout is done.
  const gitDir = await git(treeOf(worktree), ["rev-parse", "--absolute-git-dir"]).catch(() => undefined);
  if (!gitDir) return readdirSync(path).some((name) => name !== ".git");
  const lock = join(gitDir, "locked");
  return !existsSync(lock) || readFileSync(lock, "utf8").trim() !== "initializing";
}

/** Deletes the tree, whatever it holds. */
export async function removeTree(worktree: Worktree): Promise<void> {
  const { path } = worktree;
  const record = readRecord(path);
  // A full disk must not prevent the removal that would free it.
  try {
    if (record?.whole !== false) writeRecord(path, { whole: false, base: record?.base });
  } catch {}
  await rm(path, { recursive: true, force: true, maxRetries: 3 });
  // This fails when git never registered the tree. `git worktree prune` would also touch the user's own worktrees.
  const unregister = ["worktree", "remove", "--force", "--force", path];
  await oneAtATime(() => git(repositoryOf(worktree), unregister)).catch(() => undefined);
  if (record?.base) writeRecord(path, { whole: false, base: record.base });
  else removeRecord(path);
}

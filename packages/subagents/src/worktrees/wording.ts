// What a model reads about worktrees.
import type { Worktree } from "../data/worktree.ts";
import { clip } from "../wording.ts";

export const worktreeNotes = {
  unchanged: "It changed no file, and its worktree was removed.",
  saved(branch: string, base: string, diffstat: string, earlier?: string): string {
    const take = (from: string): string => `git diff-tree -p --binary ${from.slice(0, 12)} ${branch} | git apply`;
    const rest = earlier ? `\nIf its earlier work is already applied, run instead: ${take(earlier)}` : "";
    return `Its work is committed on the branch ${branch}:\n${diffstat}\nTo take it, run at the top of the checkout: ${take(base)}${rest}`;
  },
  dropped: (files: string[]): string => `Ignored build files went with the worktree: ${clip(files.join(", "), 200)}`,
  strayCommit: (commit: string): string => `it made the commit ${commit.slice(0, 12)}, which is on no branch.`,
  kept: (path: string, why: string): string => `Its worktree is kept at ${path}, because ${why}`,
  unsaved: (problem: string): string => `its work could not be committed: ${problem}`,
  uncommittable: (files: string[]): string =>
    `it holds files that are ignored or in a submodule: ${clip(files.join(", "), 200)}`,
  waiting: "it has not finished.",
};

export const worktreeRefusals = {
  outsideWorktree: (named: string, instead: string): string =>
    `Refused: ${named} is in your parent's checkout. Use ${instead} in your worktree instead.`,
  notARepository: (cwd: string): string =>
    `worktree needs a git repository, and ${cwd} is not in one. Call again without worktree.`,
};

export function aboutWorktree({ origin, path }: Worktree): string {
  return `This is your own git worktree. For any path under ${origin}, use the same under ${path}. Your changes are committed for you.`;
}

// What a model reads about worktrees.
import { asText } from "@pi-kin/prompt-sections/text";
import type { Work, Worktree } from "../data/worktree.ts";
import { clip, oneLine } from "../wording.ts";

const short = (commit: string): string => commit.slice(0, 12);
const forShell = (word: string): string => (/^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** What decides the form of the command that takes the work, and what must be said with it. */
interface Taking {
  sparse: boolean;
  renames: boolean;
  /** Files in no commit that the work deletes. */
  uncommitted: string[];
}

/**
 * Merges a branch into files that may have uncommitted edits, and deletes the branch. `git apply --3way` needs an index
 * that matches the files, so it gets one of its own. It would write a renamed file over one of the user's, and when a
 * write fails it leaves the later files removed, so one step checks for the first and another brings those back.
 */
function takeCommand(origin: string, { branch, from }: Work, { sparse, renames }: Taking): string {
  const range = `${short(from)} ${branch}`;
  // Only the real index knows which absent files are outside a sparse checkout's set, rather than deleted.
  const start = sparse ? ['i=$(mktemp) && cp -p "$(git rev-parse --git-path index)" "$i"'] : [];
  const changed = `git diff --name-only --no-renames -z ${range} --`;
  const newNames = `git diff --name-only -M --diff-filter=R -z ${range} -- | xargs -0 ls -d -- 2>/dev/null`;
  const restore = sparse ? `${changed} | git checkout-index -qz --stdin` : "git checkout-index -qa";
  const steps = [
    `cd ${forShell(origin)}`,
    ...(renames ? [`! ${newNames} | sed 's/$/ is in the way/' | grep .`] : []),
    ...start,
    `export GIT_INDEX_FILE=${sparse ? '"$i"' : '"$(mktemp -u)"'}`,
    `${changed} | git update-index --add --remove${sparse ? " --ignore-skip-worktree-entries" : ""} -z --stdin`,
    `{ git diff-tree -p -M --binary ${range} | git apply --3way --whitespace=nowarn || { ${restore}; false; }; }`,
    `git branch -D ${branch}`,
  ];
  return `(${steps.join(" && ")})`;
}

/** For the parent. */
export const worktreeNotes = {
  unchanged: "It changed no file.",
  removed: "It changed no file, and its worktree was removed.",
  nothingToSave: "It left no changes, and has no worktree now.",
  undone: (branch: string): string =>
    `Its worktree no longer has its earlier work, which stays on the branch ${branch}.`,
  saved: (origin: string, work: Work, diffstat: string, taking: Taking): string =>
    `Its work is committed on the branch ${work.branch}:\n${diffstat}\n` +
    (taking.uncommitted.length > 0
      ? `It deletes files that the user has never committed, so ask first unless that was the task: ${clip(taking.uncommitted.join(", "), 200)}\n`
      : "") +
    `To merge it into your files, run this. A conflict leaves markers and keeps the branch.\n${takeCommand(origin, work, taking)}`,
  untracked: (files: string[]): string =>
    `It stopped tracking files that it kept. The merge leaves them, so run git rm --cached on: ${clip(files.join(", "), 200)}`,
  ownHistory: "it started a history of its own, which has none of your files",
  earlierWork: (from: string, earlier: string): string =>
    `If its earlier work is already applied, put ${short(earlier)} in place of ${short(from)}.`,
  otherStart: (commit: string): string => `It checked out ${short(commit)} and worked on that, not on your files.`,
  otherBranch: (branch: string): string => `It also made commits that are only on ${branch}.`,
  dropped: (files: string[]): string => `Ignored build files went with the worktree: ${clip(files.join(", "), 200)}`,
  fate: {
    applied: "The user has applied its work, and its branch is deleted.",
    discarded: "The user has discarded its work, and its branch is deleted.",
    gone: "Its branch has been deleted.",
  },
  kept: (path: string, why: string): string => `Its worktree is kept at ${path}, because ${why}`,
  gone: (problem: string): string => `It has no worktree now, and ${problem}`,
  strayCommit: (commit: string): string => `it made the commit ${short(commit)}, which is on no branch.`,
  unsaved: (problem: string): string => `its work could not be committed: ${clip(problem, 400)}`,
  unremoved: (problem: string): string => `it could not be removed: ${clip(problem, 400)}`,
  midCommand: (sign: string): string =>
    `a git command is unfinished in it (${sign}), so its files may be half changed. Resume it to finish or undo that.`,
  otherRepository: "it is no longer a worktree of your repository",
  uncommittable: (files: string[]): string =>
    `it holds files that are ignored, in a repository of their own or in a submodule: ${clip(files.join(", "), 200)}`,
  holdsMore: "it holds something that the branch did not.",
  waiting: "it has not finished.",
};

/** For the child, once its tree is ready. The parent reads the problems too, with the result. */
export const worktreeNews = {
  notCopied: (name: string, problem: string): string =>
    `Copying into the worktree failed for ${oneLine(name)}: ${oneLine(problem)}`,
  setupFailed: (command: string, how: string, output: string): string =>
    `The worktree's setup command (${oneLine(command)}) failed: ${how}. ${oneLine(output, 600)}`.trim(),
  all(afresh: boolean, problems: string[]): string {
    const again =
      "Your worktree was made again from your parent's present files. It has your earlier changes only if they were applied.";
    return asText([...(afresh ? [again] : []), ...problems].join("\n"), ["subagent_brief"]);
  },
};

export const worktreeRefusals = {
  outsideWorktree: (named: string, instead: string): string =>
    `Refused: ${named} is in your parent's checkout. Use ${instead} in your worktree instead.`,
  notInWorktree: (named: string, tree: string): string =>
    `Refused: ${named} is in your parent's checkout, and your worktree (${tree}) has no copy of it. Make it there, do without it, or say in your result that you needed it.`,
  notARepository: (cwd: string): string =>
    `worktree needs a git repository, and ${cwd} is not in one. Call again without worktree.`,
  notMade: (problem: string): string =>
    `The worktree could not be made: ${clip(problem, 400)}. Mend that, or call again without worktree.`,
};

export function aboutWorktree({ origin, path, dependencies = [], missing = [], setup }: Worktree): string {
  return [
    `This is your own git worktree. For any path under ${origin}, use the same under ${path}. Your changes are committed for you.`,
    dependencies.length > 0 && "node_modules is in place.",
    missing.length > 0 && `Not copied from your parent: ${oneLine(missing.join(", "), 400)}.`,
    setup && `This has been run in it: ${oneLine(setup)}`,
  ]
    .filter(Boolean)
    .join(" ");
}

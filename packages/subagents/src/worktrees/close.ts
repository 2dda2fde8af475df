import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { realPath } from "@pi-kin/prompt-sections/project";
import type { Work, Worktree, WorktreeOutcome } from "../data/worktree.ts";
import { type Checkout, changedPaths, git, oneAtATime, repositoryOf, treeOf } from "./git.ts";
import { ignoredFiles } from "./ignored.ts";
import { readRecord, removeRecord, writeRecord } from "./record.ts";
import { isWhole, removeTree } from "./remove.ts";
import { uncommittedDeletions } from "./take.ts";
import { worktreeNotes } from "./wording.ts";
import { type Committed, commitWork, filledSubmodules, isProvided, measure } from "./work.ts";

/** Ignored files that a build or an install makes again. Any other that the child made keeps the worktree. */
const REBUILDABLE =
  /^(.*?\/)??(node_modules|dist|target|coverage|__pycache__|\.?venv|\.(\w+_)?cache|\.next|\.turbo|\.gradle)(\/|$)|.*\.(pyc|o|tsbuildinfo|DS_Store)$/;

/** What git leaves while a command is half done. The files are then part the child's work, and part another commit. */
const UNFINISHED = ["index.lock", "rebase-merge", "rebase-apply"];

/** The outcome so far. A step that fails must not undo what the steps before it have reported. */
interface Closing {
  notes: string[];
  work?: Work;
}

/** Saves the work on its branch, and only then removes the tree. With `waiting` it does neither. Never rejects. */
export async function closeWorktree(worktree: Worktree, waiting: boolean): Promise<WorktreeOutcome> {
  const closing: Closing = { notes: [] };
  const whyKept = waiting
    ? worktreeNotes.waiting
    : await close(worktree, closing).catch(({ message }: Error) =>
        closing.notes.length > 0 ? worktreeNotes.unremoved(message) : worktreeNotes.unsaved(message),
      );
  const treeKept = whyKept && existsSync(worktree.path) ? true : undefined;
  if (whyKept) closing.notes.push(treeKept ? worktreeNotes.kept(worktree.path, whyKept) : worktreeNotes.gone(whyKept));
  return { worktreeNote: closing.notes.join("\n"), work: closing.work, treeKept };
}

/** Returns why the tree stays, if it does. */
async function close(worktree: Worktree, closing: Closing): Promise<string | undefined> {
  const record = readRecord(worktree.path);
  const base = record?.base ?? worktree.base;
  if (!(await isWhole(worktree))) {
    // The child never ran in this tree, or a crash cut its removal short. Any work is on the branch already.
    await reportBranch(worktree, closing, { branch: worktree.branch, from: base });
    if (!closing.work) closing.notes.push(worktreeNotes.nothingToSave);
    return void (await removeTree(worktree));
  }
  const at = treeOf(worktree);
  await checkRepository(worktree);
  const gitDir = await git(at, ["rev-parse", "--absolute-git-dir"]);
  const unfinished = UNFINISHED.find((name) => existsSync(join(gitDir, name)));
  if (unfinished) return worktreeNotes.midCommand(unfinished);
  const committed = await commitWork(worktree, record);
  const { from, commit, earlier, left, nested, untracked } = committed;
  const changed = (await changedPaths(at, from, commit)).length > 0;
  if (changed) await saveOnBranch(worktree, closing, committed);
  else closing.notes.push(earlier ? worktreeNotes.undone(worktree.branch) : worktreeNotes.unchanged);
  if (changed && from !== base) {
    closing.notes.push(worktreeNotes.otherStart(from));
    writeRecord(worktree.path, { ...record, whole: true, base: from });
  }
  if (untracked.length > 0) closing.notes.push(worktreeNotes.untracked(untracked));
  closing.notes.push(...(record?.problems ?? []));

  const provided = isProvided(record?.provided);
  const ignored = (await ignoredFiles(at)).filter((file) => !provided(file));
  const submodules = Object.entries(await filledSubmodules(at))
    .filter(([folder, state]) => !state || state !== record?.submodules?.[folder])
    .map(([folder]) => folder);
  const precious = [...nested, ...submodules, ...ignored.filter((file) => !REBUILDABLE.test(file))];
  const stray = await strayCommit(at, closing, left, commit);
  if (stray) return worktreeNotes.strayCommit(stray);
  if (precious.length > 0) return worktreeNotes.uncommittable(precious);
  await removeTree(worktree);
  if (!changed && !earlier) removeRecord(worktree.path);
  const dropped = new Set(ignored.map((file) => REBUILDABLE.exec(file)?.[0] ?? file));
  closing.notes = closing.notes.map((note) => (note === worktreeNotes.unchanged ? worktreeNotes.removed : note));
  if (dropped.size > 0) closing.notes.push(worktreeNotes.dropped([...dropped]));
  return undefined;
}

/** The child can rewrite its `.git` file, and git would then obey another repository's config. */
async function checkRepository(worktree: Worktree): Promise<void> {
  const [own, parents] = await Promise.all(
    [treeOf(worktree), repositoryOf(worktree)].map(async (at) =>
      realPath(resolve(at.cwd, await git(at, ["rev-parse", "--git-common-dir"]))),
    ),
  );
  if (own !== parents) throw new Error(worktreeNotes.otherRepository);
}

async function saveOnBranch(worktree: Worktree, closing: Closing, { from, commit, earlier }: Committed): Promise<void> {
  const at = repositoryOf(worktree);
  // The user may have committed on the branch since an earlier attempt, so it only ever moves forward.
  const forward = !earlier || (await git(at, ["rev-list", "-1", earlier, `^${commit}`])) === "";
  const branch = forward ? worktree.branch : `${worktree.branch}-${commit.slice(0, 7)}`;
  // If the tree is kept, a resumed child goes on from this commit.
  await git(treeOf(worktree), ["update-ref", "--no-deref", "-m", "commit: saved", "HEAD", commit]);
  await git(treeOf(worktree), ["reset", "--quiet"]);
  await oneAtATime(() => git(at, ["branch", "--force", "--no-track", branch, commit]));
  await reportBranch(worktree, closing, { branch, from });
  if (forward && earlier && earlier !== commit) closing.notes.push(worktreeNotes.earlierWork(from, earlier));
}

async function reportBranch(
  worktree: Worktree,
  closing: Closing,
  { branch, from }: Pick<Work, "branch" | "from">,
): Promise<void> {
  const at = repositoryOf(worktree);
  const measured = await measure(at, branch, from);
  if (!measured) return;
  const sparse = await git({ cwd: worktree.origin }, ["config", "--bool", "core.sparseCheckout"]).catch(() => "");
  closing.work = measured.work;
  const renames = (await changedPaths(at, from, `refs/heads/${branch}`, "R")).length > 0;
  const taking = {
    sparse: sparse === "true",
    renames,
    uncommitted: await uncommittedDeletions(worktree, measured.work),
  };
  closing.notes.push(worktreeNotes.saved(worktree.origin, measured.work, measured.diffstat, taking));
}

/** The first commit that the child left where only the tree's reflog holds it. Notes those that a branch holds. */
async function strayCommit(at: Checkout, closing: Closing, left: string[], saved: string): Promise<string | undefined> {
  for (const commit of left) {
    if ((await git(at, ["rev-list", "-1", commit, `^${saved}`])) === "") continue;
    const holder = await git(at, ["for-each-ref", "--count=1", "--format=%(refname:short)", "--contains", commit]);
    if (!holder) return commit;
    const note = worktreeNotes.otherBranch(holder);
    if (!closing.notes.includes(note)) closing.notes.push(note);
  }
  return undefined;
}

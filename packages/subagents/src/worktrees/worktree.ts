import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { cpSync, existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { devNull, tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { realPath } from "@pi-kin/prompt-sections/project";
import type { Worktree, WorktreeOutcome } from "../data/worktree.ts";
import type { Settings } from "../settings.ts";
import { worktreeNotes, worktreeRefusals } from "./wording.ts";

/** Ignored files that a build or an install makes again. Any other keeps the worktree. */
const REBUILDABLE =
  /(^|\/)(node_modules|dist|target|coverage|__pycache__|\.?venv|\.(\w+_)?cache|\.next|\.turbo|\.gradle)(\/|$)|\.(pyc|o|tsbuildinfo)$|\.DS_Store$/;

/** Records the parent's files as they are now. It touches neither them nor the index. */
export async function planWorktree(
  folder: string,
  { agentDir, id, name }: { agentDir: string; id: string; name: string; settings: Settings; trusted: boolean },
): Promise<Worktree> {
  const top = await git(folder, ["rev-parse", "--show-toplevel"]).catch((error: Error) => {
    throw /not a git repository|work tree/i.test(error.message)
      ? new Error(worktreeRefusals.notARepository(folder))
      : error;
  });
  const slug = name
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^-|-$/g, "");
  return {
    origin: realPath(top),
    path: realPath(join(agentDir, "pi-kin", "worktrees", id)),
    base: await commitAll(top, "Uncommitted edits at the start of a subagent's work"),
    branch: `pi-kin/${slug && `${slug}-`}${id}`,
  };
}

/** Checks the tree out. A resumed run gets its kept tree, or its branch. Returns what the child must be told. */
export async function openWorktree(
  { origin, path, base, branch }: Worktree,
  signal: AbortSignal,
): Promise<string | undefined> {
  signal.throwIfAborted();
  if (existsSync(path)) return undefined;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const start = (await commitOf(origin, `refs/heads/${branch}`)) ?? base;
  await oneAtATime(() => git(origin, ["worktree", "add", "--force", "--detach", path, start]));
  return undefined;
}

/** Saves the work on its branch, and only then removes the tree. Returns what to tell the parent. */
export async function closeWorktree(worktree: Worktree, keep: boolean): Promise<WorktreeOutcome> {
  return { worktreeNote: await saveAndRemove(worktree, keep) };
}

async function saveAndRemove(worktree: Worktree, keep: boolean): Promise<string | undefined> {
  const { origin, path, base, branch } = worktree;
  if (!existsSync(path)) return undefined;
  if (keep) return worktreeNotes.kept(path, worktreeNotes.waiting);
  // With its `.git` file gone, git would look for a repository above the tree.
  const env = { GIT_CEILING_DIRECTORIES: dirname(path) };
  let saved: string | undefined;
  const kept = (why: string): string => [saved, worktreeNotes.kept(path, why)].filter(Boolean).join("\n");
  try {
    const commit = await commitAll(path, `Work of the subagent on ${branch}`, env);
    if (commit !== base) saved = await saveOnBranch(worktree, commit);
    await git(path, ["update-ref", "--no-deref", "HEAD", commit], env);
    await git(path, ["read-tree", commit], env);
    const { reason, dropped } = await beyondCommit(path, commit, env);
    if (reason) return kept(reason);
    // Without --force, git itself refuses while the tree holds anything that the commit does not.
    await oneAtATime(() => git(origin, ["worktree", "remove", path]));
    const note = saved ?? worktreeNotes.unchanged;
    return dropped.length > 0 ? `${note}\n${worktreeNotes.dropped(dropped)}` : note;
  } catch (error) {
    return kept(worktreeNotes.unsaved((error as Error).message));
  }
}

async function saveOnBranch({ origin, base, branch }: Worktree, commit: string): Promise<string> {
  const earlier = await commitOf(origin, `refs/heads/${branch}`);
  // The user may have committed on the branch since an earlier attempt, so it only ever moves forward.
  const forward = !earlier || (await git(origin, ["rev-list", "-1", earlier, `^${commit}`])) === "";
  const name = forward ? branch : `${branch}-${commit.slice(0, 7)}`;
  await oneAtATime(() => git(origin, ["branch", "--force", "--no-track", name, commit]));
  const diffstat = await git(origin, ["diff-tree", "--stat=100", "--stat-count=30", base, commit]);
  return worktreeNotes.saved(name, base, diffstat, forward && earlier !== commit ? earlier : undefined);
}

/** Why the tree must stay although its files are committed, and which ignored files go with it otherwise. */
async function beyondCommit(
  path: string,
  commit: string,
  env: Record<string, string>,
): Promise<{ reason?: string; dropped: string[] }> {
  const list = async (...args: string[]): Promise<string[]> =>
    (await git(path, args, env)).split(/[\0\n]/).filter(Boolean);
  const dropped = await list("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory");
  const nested = (await list("ls-files", "-z", "--stage"))
    .filter((entry) => entry.startsWith("160000"))
    .map((entry) => entry.slice(entry.indexOf("\t") + 1))
    .filter((folder) => existsSync(join(path, folder)) && readdirSync(join(path, folder)).length > 0);
  const files = [...nested, ...dropped.filter((file) => !REBUILDABLE.test(file))];
  if (files.length > 0) return { reason: worktreeNotes.uncommittable(files), dropped };
  const visited = await list("log", "--walk-reflogs", "--max-count=500", "--format=%H", "HEAD");
  const [stray] = await list("rev-list", "-1", ...visited, "--not", commit, "--branches", "--tags", "--remotes");
  return { reason: stray && worktreeNotes.strayCommit(stray), dropped };
}

/** A commit of all files in a checkout, made through a copy of its index, so that no hook runs and no ref moves. */
async function commitAll(checkout: string, message: string, baseEnv: Record<string, string> = {}): Promise<string> {
  const index = resolve(checkout, await git(checkout, ["rev-parse", "--git-path", "index"], baseEnv));
  const env = { ...baseEnv, GIT_INDEX_FILE: join(tmpdir(), `pi-kin-index-${randomUUID()}`) };
  try {
    // The copy keeps its time, by which git knows which entries to distrust.
    if (existsSync(index)) cpSync(index, env.GIT_INDEX_FILE, { preserveTimestamps: true });
    await git(checkout, ["add", "--all"], env);
    const tree = await git(checkout, ["write-tree"], env);
    const head = await commitOf(checkout, "HEAD");
    if (head && tree === (await git(checkout, ["rev-parse", `${head}^{tree}`], env))) return head;
    const commit = ["commit-tree", "--no-gpg-sign", "-m", message, ...(head ? ["-p", head] : []), tree];
    const anonymous = ["-c", "user.name=pi-kin", "-c", "user.email=pi-kin@localhost"];
    return await git(checkout, commit, env).catch(() => git(checkout, [...anonymous, ...commit], env));
  } finally {
    rmSync(env.GIT_INDEX_FILE, { force: true });
  }
}

function commitOf(checkout: string, ref: string): Promise<string | undefined> {
  return git(checkout, ["rev-parse", "--quiet", "--verify", `${ref}^{commit}`]).catch(() => undefined);
}

// Git reads every worktree's files in these commands, and fails on one that is half made.
let line: Promise<unknown> = Promise.resolve();
function oneAtATime<T>(work: () => Promise<T>): Promise<T> {
  const result = line.then(work);
  line = result.catch(() => undefined);
  return result;
}

function git(cwd: string, args: string[], extra: Record<string, string> = {}): Promise<string> {
  // Under a git hook these name the parent's repository and index.
  const { GIT_DIR: _dir, GIT_WORK_TREE: _tree, GIT_INDEX_FILE: _index, ...inherited } = process.env;
  const options = { cwd, env: { ...inherited, LC_ALL: "C", ...extra }, timeout: 300_000, maxBuffer: 64 * 1024 * 1024 };
  return new Promise((done, fail) => {
    execFile("git", ["-c", `core.hooksPath=${devNull}`, ...args], options, (error, stdout, stderr) =>
      error ? fail(new Error(`git: ${stderr.trim() || error.message}`)) : done(stdout.trimEnd()),
    );
  });
}

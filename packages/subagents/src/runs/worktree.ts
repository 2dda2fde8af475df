import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { cpSync, existsSync, mkdirSync, rmSync } from "node:fs";
import { devNull, tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { realPath } from "@pi-kin/prompt-sections/project";
import { refusals, worktreeNotes } from "../wording.ts";

export interface Worktree {
  /** The top of the parent's checkout. */
  origin: string;
  path: string;
  /** The parent's files at the call, as a commit: its HEAD, or one on top that holds its uncommitted edits. */
  base: string;
  branch: string;
}

/** Ignored files that a build or an install makes again. Any other keeps the worktree. */
const REBUILDABLE =
  /(^|\/)(node_modules|dist|build|out|target|coverage|__pycache__|\.?venv|\.(\w+_)?cache|\.next|\.turbo|\.gradle)(\/|$)|\.(pyc|o|tsbuildinfo)$|\.DS_Store$/;

/** Records the parent's files as they are now. It touches neither them nor the index. */
export async function planWorktree(
  folder: string,
  agentDir: string,
  { id, name }: { id: string; name: string },
): Promise<Worktree> {
  const top = await git(folder, ["rev-parse", "--show-toplevel"]).catch((error: Error) => {
    throw /not a git repository|work tree/i.test(error.message) ? new Error(refusals.notARepository(folder)) : error;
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

/** Checks the tree out. A resumed run gets its kept tree, or its branch. */
export async function openWorktree({ origin, path, base, branch }: Worktree): Promise<void> {
  if (existsSync(path)) return;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const start = (await commitOf(origin, `refs/heads/${branch}`)) ?? base;
  await oneAtATime(() => git(origin, ["worktree", "add", "--force", "--detach", path, start]));
}

/** Saves the work on its branch, and only then removes the tree. Returns what to tell the parent. */
export async function closeWorktree(
  { origin, path, base, branch }: Worktree,
  keep: boolean,
): Promise<string | undefined> {
  if (!existsSync(path)) return undefined;
  if (keep) return worktreeNotes.kept(path, worktreeNotes.waiting);
  // With its `.git` file gone, git would look for a repository above the tree.
  const env = { GIT_CEILING_DIRECTORIES: dirname(path) };
  let saved: string | undefined;
  try {
    const commit = await commitAll(path, `Work of the subagent on ${branch}`, env);
    if (commit !== base) {
      await oneAtATime(() => git(origin, ["branch", "--force", "--no-track", branch, commit]));
      saved = worktreeNotes.saved(
        branch,
        base,
        await git(origin, ["diff", "--stat=100", "--stat-count=30", "--no-color", base, commit]),
      );
    }
    await git(path, ["update-ref", "--no-deref", "HEAD", commit], env);
    await git(path, ["read-tree", commit], env);
    const ignored = await git(
      path,
      ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"],
      env,
    );
    const precious = ignored.split("\0").filter((file) => file && !REBUILDABLE.test(file));
    if (precious.length > 0)
      return [saved, worktreeNotes.kept(path, worktreeNotes.ignored(precious))].join("\n").trim();
    // Without --force, git itself refuses while the tree holds anything that the commit does not.
    await oneAtATime(() => git(origin, ["worktree", "remove", path]));
    return saved ?? worktreeNotes.unchanged;
  } catch (error) {
    return [saved, worktreeNotes.kept(path, worktreeNotes.unsaved((error as Error).message))].join("\n").trim();
  }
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

import { join, resolve } from "node:path";
import { findProject, type Project, realPath } from "@pi-kin/prompt-sections/project";
import type { Worktree } from "../data/worktree.ts";
import type { Settings } from "../settings.ts";
import { type Checkout, commitOf, commitTree, git, list, pathOf, recordFiles, SNAPSHOT_MESSAGE } from "./git.ts";
import { findDependencies, foldersAbove, includedFiles, isDependency } from "./ignored.ts";
import { readRecord } from "./record.ts";
import { worktreeRefusals } from "./wording.ts";

/** The brief names this many of the things that a worktree lacks. */
const MAX_MISSING = 12;

interface Wanted {
  agentDir: string;
  id: string;
  name: string;
  /** Without an untrusted project's `worktreeSetup`. */
  settings: Settings;
  /** The project that the user opened Pi in. */
  project: Project;
}

/** Records the parent's files as they are now. It touches neither them nor the index. Throws a refusal. */
export function planWorktree(folder: string, wanted: Wanted): Promise<Worktree> {
  return plan(folder, wanted).catch(({ message }: Error) => {
    const outside = /not a git repository|work tree/i.test(message);
    throw new Error(outside ? worktreeRefusals.notARepository(folder) : worktreeRefusals.notMade(message));
  });
}

async function plan(folder: string, { agentDir, id, name, settings, project }: Wanted): Promise<Worktree> {
  const origin = realPath(await git({ cwd: folder }, ["rev-parse", "--show-toplevel"]));
  const at = { cwd: origin };
  const { commit: base, nested } = await snapshotOf(at);
  const entries = await list(at, ["ls-tree", "-r", "-z", base]);
  const dependencies = findDependencies(origin, entries.map(pathOf));
  const copies = settings.worktreeDependencies !== false;
  const submodules = entries.filter((entry) => entry.startsWith("160000")).map((entry) => `${pathOf(entry)}/`);
  const missing = [...(copies ? [] : dependencies), ...submodules, ...nested, ...(await leftBehind(at))];
  const slug = name
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^-|-$/g, "");
  return {
    origin,
    path: realPath(join(agentDir, "pi-kin", "worktrees", id)),
    base,
    branch: `pi-kin/${slug && `${slug}-`}${id}`,
    repository: realPath(resolve(origin, await git(at, ["rev-parse", "--git-common-dir"]))),
    outerOrigins: readRecord(origin)?.origins,
    dependencies: copies ? dependencies : [],
    // The model chooses `cwd`. In a repository that it has just cloned, `npm install` would run that repository's
    // scripts with no guard to ask.
    setup: findProject(origin).root === project.root ? settings.worktreeSetup : undefined,
    missing: missing.length > MAX_MISSING ? [...missing.slice(0, MAX_MISSING), "…"] : missing,
  };
}

/** A checkout's files as a commit, and the untracked repositories inside it, which the commit leaves out. */
export async function snapshotOf(at: Checkout): Promise<{ commit: string; nested: string[] }> {
  const { tree, nested } = await recordFiles(at, isDependency);
  return { commit: await commitTree(at, tree, await commitOf(at, "HEAD"), SNAPSHOT_MESSAGE), nested };
}

/** The ignored files and folders of which nothing is copied, the nearest to the top first. */
async function leftBehind(at: Checkout): Promise<string[]> {
  const ignored = await list(at, ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]);
  // A `.worktreeinclude` that cannot be read is reported when the tree is made.
  const included = await includedFiles(at).catch(() => []);
  const copied = new Set(included.flatMap((file) => [file, ...foldersAbove(file).map((folder) => `${folder}/`)]));
  // Git also lists a folder that is not ignored itself, when all that it holds is.
  return ignored
    .filter((path, n) => !ignored[n + 1]?.startsWith(path.endsWith("/") ? path : `${path}/`))
    .filter((path) => !copied.has(path) && !isDependency(path) && !path.endsWith(".DS_Store"))
    .sort((a, b) => foldersAbove(a).length - foldersAbove(b).length);
}

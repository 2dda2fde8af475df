import { homedir } from "node:os";
import {
  type ExtensionAPI,
  type ExtensionContext,
  getAgentDir,
  getDocsPath,
  getExamplesPath,
  getReadmePath,
} from "@earendil-works/pi-coding-agent";
import { ask, type Identity, isTrusted, warn } from "@pi-kin/prompt-sections";
import type { JudgeContext } from "../judge/verdict.ts";
import { followPolicy, type Policy } from "../policy/load.ts";
import { MODE_NAMES, type Mode, parseMode } from "../policy/modes.ts";
import { skillAt, type Workspace, workspaceOf } from "../policy/workspace.ts";
import { projectFolder, readApprovals } from "./approvals.ts";
import type { Decision } from "./log.ts";
import {
  chooseMode,
  chosenMode,
  createShared,
  parseShared,
  processState,
  type SharedApprovals,
} from "./shared-approvals.ts";

export const MODE_FLAG = "permission-mode";

/** The guard of one session. */
export interface Session {
  workspace: Workspace;
  shared: SharedApprovals;
  /** Present in a child. */
  identity?: Identity;
  /** The policy as it was at the start. It alone decides what the prompt shows. */
  atStart: Policy;
  /** The policy, mode and approvals as they are now. Warns once about each fault of a file. */
  now(ctx: ExtensionContext): JudgeContext;
  /** The decisions that are kept in memory because the log is off. */
  unlogged: Decision[];
}

export async function openSession(pi: ExtensionAPI, ctx: ExtensionContext): Promise<Session> {
  const link = await ask(pi.events, "identity", null);
  // It may be a child whose agent has stricter rules. Without a session, every call is blocked.
  if (link.status === "failed") throw new Error(link.problem);
  const identity = link.status === "answered" ? link.value : undefined;
  const workspace = workspaceOf({
    cwd: ctx.cwd,
    startedIn: identity?.parentCwd,
    home: homedir(),
    agentDir: getAgentDir(),
    freeFolders: [getDocsPath(), getExamplesPath(), getReadmePath(), ...(identity?.ownFolders ?? [])],
  });
  const policyNow = followPolicy({
    workspace,
    trusted: identity?.trusted ?? isTrusted(ctx),
    agentRules: identity?.permissions,
  });
  const shared = parseShared(identity?.family) ?? ownShared(pi, ctx, workspace);
  const atStart = policyNow();
  // The parent has shown the faults of the files that they share.
  const shown = new Set(
    identity ? atStart.warnings.filter((text) => !identity.permissions.some(({ file }) => text.startsWith(file))) : [],
  );
  let status: Mode | undefined;
  return {
    workspace,
    shared,
    identity,
    atStart,
    unlogged: [],
    now(current) {
      const policy = policyNow();
      const mode = chosenMode(shared) ?? (policy.yolo ? "yolo" : "default");
      const fresh = policy.warnings.filter((text) => !shown.has(text));
      for (const text of fresh) shown.add(text);
      if (fresh.length > 0) warn(current, fresh.join("\n"));
      if (mode !== status && !identity) current.ui.setStatus("permissions", `permissions: ${mode}`);
      status = mode;
      return {
        workspace,
        policy,
        mode,
        approvals: () => [shared.folder, projectFolder(workspace)].flatMap(readApprovals),
      };
    },
  };
}

function ownShared(pi: ExtensionAPI, ctx: ExtensionContext, workspace: Workspace): SharedApprovals {
  const flag = pi.getFlag(MODE_FLAG);
  const mode = flag === undefined ? undefined : (parseMode(flag) ?? "read-only");
  if (flag !== undefined && !parseMode(flag)) {
    warn(ctx, `--${MODE_FLAG} takes ${MODE_NAMES.join(", ")}, not "${flag}". This session is read-only.`);
  }
  const shared = createShared(workspace.agentDir, ctx.sessionManager.getSessionId(), mode);
  const state = processState();
  if (state.handedOn && state.handedOn !== chosenMode(shared)) chooseMode(shared, state.handedOn);
  state.handedOn = undefined;
  return shared;
}

/** Learns where the session's skills are. Extensions can add some after it has started. */
export function noteSkills(pi: ExtensionAPI, { workspace }: Session): void {
  const skills = pi.getCommands().filter(({ source }) => source === "skill");
  workspace.skills = skills.map(({ name, sourceInfo }) => skillAt(name.replace(/^skill:/, ""), sourceInfo.path));
}

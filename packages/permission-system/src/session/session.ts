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
import type { Situation } from "../judge/verdict.ts";
import { followPolicy, type Policy } from "../policy/load.ts";
import { MODE_NAMES, type Mode, parseMode } from "../policy/modes.ts";
import { type Place, placeOf, skillAt } from "../policy/place.ts";
import { projectFolder, readApprovals } from "./approvals.ts";
import { chooseMode, chosenMode, type Family, foundFamily, parseFamily, processState } from "./family.ts";
import type { Decision } from "./log.ts";

export const MODE_FLAG = "permission-mode";

/** The guard of one session. */
export interface Session {
  place: Place;
  family: Family;
  /** Present in a child. */
  identity?: Identity;
  /** The policy as it was at the start. It alone decides what the prompt shows. */
  atStart: Policy;
  /** The policy, mode and approvals as they are now. Warns once about each fault of a file. */
  now(ctx: ExtensionContext): Situation;
  /** The decisions that are kept in memory because the log is off. */
  unlogged: Decision[];
}

export async function openSession(pi: ExtensionAPI, ctx: ExtensionContext): Promise<Session> {
  const link = await ask(pi.events, "identity", null);
  // It may be a child whose agent has stricter rules. Without a session, every call is blocked.
  if (link.status === "failed") throw new Error(link.problem);
  const identity = link.status === "answered" ? link.value : undefined;
  const place = placeOf({
    cwd: ctx.cwd,
    startedIn: identity?.parentCwd,
    home: homedir(),
    agentDir: getAgentDir(),
    freeFolders: [getDocsPath(), getExamplesPath(), getReadmePath(), ...(identity?.ownFolders ?? [])],
  });
  const policyNow = followPolicy({
    place,
    trusted: identity?.trusted ?? isTrusted(ctx),
    agentRules: identity?.permissions,
  });
  const family = parseFamily(identity?.family) ?? ownFamily(pi, ctx, place);
  const atStart = policyNow();
  // The parent has shown the faults of the files that they share.
  const shown = new Set(
    identity ? atStart.warnings.filter((text) => !identity.permissions.some(({ file }) => text.startsWith(file))) : [],
  );
  let status: Mode | undefined;
  return {
    place,
    family,
    identity,
    atStart,
    unlogged: [],
    now(current) {
      const policy = policyNow();
      const mode = chosenMode(family) ?? (policy.yolo ? "yolo" : "default");
      const fresh = policy.warnings.filter((text) => !shown.has(text));
      for (const text of fresh) shown.add(text);
      if (fresh.length > 0) warn(current, fresh.join("\n"));
      if (mode !== status && !identity) current.ui.setStatus("permissions", `permissions: ${mode}`);
      status = mode;
      return { place, policy, mode, approvals: () => [family.folder, projectFolder(place)].flatMap(readApprovals) };
    },
  };
}

function ownFamily(pi: ExtensionAPI, ctx: ExtensionContext, place: Place): Family {
  const flag = pi.getFlag(MODE_FLAG);
  const mode = flag === undefined ? undefined : (parseMode(flag) ?? "read-only");
  if (flag !== undefined && !parseMode(flag)) {
    warn(ctx, `--${MODE_FLAG} takes ${MODE_NAMES.join(", ")}, not "${flag}". This session is read-only.`);
  }
  const family = foundFamily(place.agentDir, ctx.sessionManager.getSessionId(), mode);
  const state = processState();
  if (state.handedOn && state.handedOn !== chosenMode(family)) chooseMode(family, state.handedOn);
  state.handedOn = undefined;
  return family;
}

/** Learns where the session's skills are. Extensions can add some after it has started. */
export function noteSkills(pi: ExtensionAPI, { place }: Session): void {
  const skills = pi.getCommands().filter(({ source }) => source === "skill");
  place.skills = skills.map(({ name, sourceInfo }) => skillAt(name.replace(/^skill:/, ""), sourceInfo.path));
}

import { homedir } from "node:os";
import { join } from "node:path";
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import {
  type AgentSession,
  type ExtensionAPI,
  type ExtensionContext,
  getAgentDir,
} from "@earendil-works/pi-coding-agent";
import { isTrusted, warn } from "@pi-kin/prompt-sections";
import { findProject, type Project } from "@pi-kin/prompt-sections/project";
import type { Agent } from "../agents/agent.ts";
import { loadAgents } from "../agents/catalogue.ts";
import { interceptRequests, sessionOf } from "../host.ts";
import { lazy } from "../lazy.ts";
import type { Family } from "../runs/family.ts";
import { ledgerLines } from "../runs/ledger.ts";
import { loadSettings, type Settings } from "../settings.ts";

/** A session that can delegate, from its `session_start` to its `session_shutdown`. */
export interface Parent {
  pi: ExtensionAPI;
  ctx: ExtensionContext;
  /** Undefined on a Pi that host.ts cannot reach into. */
  session: AgentSession | undefined;
  sessionId: string;
  agentDir: string;
  packageDir: string;
  project: Project;
  trusted: boolean;
  /** Fires when `pi` and `ctx` are about to go stale. */
  gone: AbortSignal;
  /** Read once, so that the prompt stays the same until `/reload`. */
  agents(): readonly Agent[];
  /** Read again after each request, so that an edit needs no `/reload` and siblings cost one read. */
  settings(): Settings;
  lastRequest(): { transcript: AgentMessage[]; sent: AgentMessage[] } | undefined;
  /** Each text is shown once. */
  warn(problem: string): void;
  /** Set from the first run on. */
  family?: Family;
}

// A family waits here during `/reload`, which loads this module afresh.
const RELOADING = Symbol.for("pi-kin.subagents.reloading.1");
const ADOPTION_MS = 20_000;
const shared = globalThis as Record<symbol, Family | undefined>;

/** Follows the session's life. `openFamily` is loaded only for a session that has had runs. */
export function joinSession(
  pi: ExtensionAPI,
  packageDir: string,
  openFamily: (parent: Parent) => Promise<unknown>,
): () => Parent {
  const leaving = new AbortController();
  let last: ReturnType<Parent["lastRequest"]>;
  let parent: Parent;
  let settings: Settings | undefined;

  interceptRequests(pi, async (transcript, next) => {
    last = { transcript: transcript.filter(({ role }) => role === "system"), sent: await next(transcript) };
    settings = undefined;
    await parent.family?.pacing.beforeRequest(parent);
    return last.sent;
  });

  pi.on("session_start", async (_event, ctx) => {
    if (parent) return;
    const described = describe(pi, ctx, packageDir, leaving.signal);
    parent = { ...described, lastRequest: () => last, settings: () => (settings ??= described.settings()) };
    parent.settings();
    const kept = shared[RELOADING];
    if (kept?.sessionId === parent.sessionId) {
      shared[RELOADING] = undefined;
      parent.family = kept;
    }
    if (parent.family || ledgerLines(ctx.sessionManager.getEntries(), parent.sessionId).length > 0)
      await openFamily(parent);
  });
  pi.on("agent_before_settle", ({ outcome }) =>
    outcome === "completed" ? parent.family?.pacing.beforeSettle(parent) : undefined,
  );
  pi.on("agent_settled", ({ aborted }) => parent.family?.pacing.afterSettle(parent, aborted));
  pi.on("session_shutdown", async ({ reason }) => {
    if (reason === "reload") {
      if (parent?.family) handOn(parent.family);
    } else {
      await parent?.family?.close();
    }
    leaving.abort();
  });
  return () => parent;
}

function handOn(family: Family): void {
  shared[RELOADING] = family;
  family.detach();
  // The user may have removed this extension, and children must not go on with nobody to stop them.
  setTimeout(() => {
    if (family.parent || shared[RELOADING] !== family) return;
    shared[RELOADING] = undefined;
    void family.close();
  }, ADOPTION_MS).unref();
}

function describe(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  packageDir: string,
  gone: AbortSignal,
): Omit<Parent, "lastRequest"> {
  const { cwd } = ctx;
  const agentDir = getAgentDir();
  const trusted = isTrusted(ctx);
  const warned = new Set<string>();
  const warnOnce = (problem: string): void => {
    if (!warned.has(problem) && !gone.aborted) warn(ctx, problem);
    warned.add(problem);
  };
  const project = findProject(cwd);
  const projectDirs = [...new Set([project.checkout, cwd])].map((folder) => join(folder, ".pi"));
  return {
    pi,
    ctx,
    session: sessionOf(pi),
    sessionId: ctx.sessionManager.getSessionId(),
    agentDir,
    packageDir,
    project,
    trusted,
    gone,
    warn: warnOnce,
    agents: lazy(() => {
      const agents = loadAgents(
        { builtIn: join(packageDir, "agents"), home: homedir(), agentDir, cwd, trusted },
        warnOnce,
      );
      for (const { name, refusal } of agents) if (refusal) warnOnce(`The agent "${name}" cannot run. ${refusal}`);
      return agents;
    }),
    settings() {
      const { settings, problems } = loadSettings(agentDir, projectDirs, trusted);
      problems.forEach(warnOnce);
      return settings;
    },
  };
}

import { homedir } from "node:os";
import { join } from "node:path";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { isTrusted, warn } from "@pi-kin/prompt-sections";
import { findProject } from "@pi-kin/prompt-sections/project";
import { loadAgents } from "../agents/catalogue.ts";
import type { Agent } from "../data/agent.ts";
import { lazy } from "../lazy.ts";
import type { Parent } from "../pi/parent.ts";
import { sessionOf } from "../pi/private.ts";
import { loadSettings } from "../settings.ts";

export function describe(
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
  const readAgents = (): Agent[] => {
    const found = loadAgents(
      { builtIn: join(packageDir, "agents"), home: homedir(), agentDir, cwd, trusted },
      warnOnce,
    );
    for (const { name, refusal } of found) if (refusal) warnOnce(`The agent "${name}" cannot run. ${refusal}`);
    return found;
  };
  const agents = lazy(readAgents);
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
    agents,
    agentsFor: (caller) => (caller === "model" || caller === "script" ? agents() : readAgents()),
    settings() {
      const { settings, problems } = loadSettings(agentDir, projectDirs, trusted);
      problems.forEach(warnOnce);
      return settings;
    },
  };
}

import { randomUUID } from "node:crypto";
import { join, relative } from "node:path";
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { getCurrentTools } from "@earendil-works/pi-ai";
import { realPath } from "@pi-kin/prompt-sections/project";
import { printable } from "@pi-kin/prompt-sections/text";
import type { Agent } from "../agents/agent.ts";
import { preloadSkills, readMemory } from "../agents/knowledge.ts";
import type { Discovery } from "../discovery.ts";
import type { Parent } from "../parent/session.ts";
import { planWorktree } from "../runs/worktree.ts";
import { type Args, CHILD_TOOLS } from "../tools.ts";
import { atMost } from "../waiting.ts";
import { agentSections, brief, clip, environment } from "../wording.ts";
import { choose, fileLimits, findAgent, limitsOf, needsOwnProcess } from "./choices.ts";
import type { Context } from "./contexts.ts";
import { type Granted, isGranted } from "./grants.ts";
import { openingText, prefixFor } from "./head.ts";
import type { Moment } from "./moment.ts";
import type { Spec } from "./spec.ts";

const MCP_WAIT_MS = 15_000;

export interface Resolved {
  spec: Spec;
  background: boolean;
  color?: string;
  /** For a child on its parent's head. */
  prefix?: AgentMessage[];
}

/** Turns a call into a spec. The call beats the agent's file, and the file beats the settings. */
export async function resolveCall(
  parent: Parent,
  args: Args<"subagent">,
  moment: Moment,
  discovery: Discovery,
): Promise<Resolved> {
  const settings = parent.settings();
  const agent = args.agent ? findAgent(parent.agents(), args.agent) : undefined;
  if (agent?.tools?.some((name) => /^mcp|\*/i.test(name))) {
    await atMost(MCP_WAIT_MS, Promise.allSettled(parent.pi.getPendingNamespaces().map(({ ready }) => ready)));
  }
  const { model, thinking, sameModel, portable, folder, outside, context, granted } = choose(
    parent,
    settings,
    agent,
    args,
  );
  const id = randomUUID().slice(0, 8);
  const agentName = agent?.name ?? "general-purpose";
  const name = clip(printable(args.name ?? ""), 60) || `${agent?.name ?? context.name}-${id.slice(0, 4)}`;
  const worktree =
    (args.worktree ?? agent?.worktree) ? await planWorktree(folder, parent.agentDir, { id, name }) : undefined;
  const cwd = worktree ? join(worktree.path, relative(worktree.origin, realPath(folder))) : folder;

  const onParentHead = context.role === "brief";
  const memory = agent && readMemory(agent, { agentDir: parent.agentDir, root: parent.project.root }, parent.warn);
  const standsOnRole = context.role === "base" || context.role === "alone";
  const layer = agentSections({
    agent: agentName,
    role: (agent ?? parent.agents().find((known) => standsOnRole && known.name === agentName))?.role ?? "",
    environment: environment({ cwd, worktree, ...toolsToTell(granted, onParentHead ? moment : undefined, agent) }),
    memory: memory && { ...memory, writable: ["write", "edit"].some((tool) => isGranted(granted.grant, tool)) },
    skills: agent ? preloadSkills(agent, discovery.skills, parent.warn) : [],
  });
  const places = placeLayer(layer, context);
  const opening = { ...context, portable, base: standsOnRole ? layer.role : undefined };
  const talking = CHILD_TOOLS.filter(
    (tool) => tool !== "call_tool" && moment.active.includes(tool) && isGranted(granted.grant, tool),
  );
  const grantedNames = granted.tools.map((tool) => tool.name);
  const { timestamp } = moment.assistant;

  const spec: Spec = {
    id,
    name,
    sessionId: randomUUID(),
    context: context.name,
    model: { provider: model.provider, id: model.id },
    thinking,
    sharesRouting: sameModel,
    cwd,
    outside,
    worktree,
    isolation: args.isolation ?? agent?.isolation ?? (needsOwnProcess(parent, cwd) ? "process" : undefined),
    head: onParentHead
      ? {
          kind: "parent",
          prefixFile: `prefix-${moment.key}-${Number(context.history)}${Number(context.addendum)}.json`,
        }
      : {
          kind: "own",
          opening: outside ? opening : openingText(opening, moment.prompt),
          sessionLayer: context.role !== "alone",
          agentLayer: places.head.filter(Boolean).join("\n\n"),
        },
    origin: context.history
      ? { timestamp, callId: moment.callId, briefAs: settings.briefAs ?? "tool-result" }
      : undefined,
    brief: brief({ history: context.history, layer: places.brief, task: args.task, schema: args.schema }),
    grant: granted.grant,
    activeTools: [...new Set(onParentHead ? [...moment.active, ...grantedNames] : [...grantedNames, ...talking])],
    filters: {
      projectContext: context.projectContext,
      addendum: context.addendum,
      skills: context.skills && (onParentHead || !agent?.skills.length || agent.skills),
      basePrompt: opening.base,
      excludeExtensions: [...(settings.excludeExtensions ?? []), ...(agent?.excludeExtensions ?? [])],
    },
    ...limitsOf(args, fileLimits(agent, settings, parent.trusted)),
    identity: {
      agent: agentName,
      name,
      parentSessionId: parent.sessionId,
      parentCwd: parent.ctx.cwd,
      trusted: parent.trusted,
      sharesHead: onParentHead,
      inheritsContext: !(outside && context.projectContext),
      permissions: agent?.permissions ?? [],
      ownFolders: [memory?.folder, worktree?.path].filter((path) => path !== undefined),
    },
  };
  const prefix = onParentHead ? prefixFor(context, moment.request, moment.prompt) : undefined;
  return { spec, prefix, color: agent?.color, background: args.background ?? agent?.background ?? false };
}

function toolsToTell({ tools, grant }: Granted, moment: Moment | undefined, agent: Agent | undefined) {
  const declared = moment && getCurrentTools(moment.request).map(({ name }) => name);
  const undeclared = declared && agent?.tools ? tools.filter(({ name }) => !declared.includes(name)) : [];
  const names = tools.filter((tool) => !undeclared.includes(tool)).map(({ name }) => name);
  const unrestricted = declared && !agent?.tools && grant.deny.length === 0;
  return {
    tools: unrestricted && names.join(", ").length > 80 ? undefined : names,
    undeclared,
    avoidCodemode: Boolean(moment?.nested) && grant.allow.some((name) => name.startsWith("mcp__")),
  };
}

/** Which of the agent layer's sections stand in the system text, and which in the brief. */
function placeLayer(
  { tag, environment, role, instructions, extras }: ReturnType<typeof agentSections>,
  context: Context,
): { head: string[]; brief: string[] } {
  return {
    brief: { head: [], brief: [tag, environment, instructions, extras] },
    wrapped: { head: [tag, environment, instructions, extras], brief: [] },
    unwrapped: { head: [tag, environment, role, extras], brief: [] },
    base: { head: [tag, environment, extras], brief: [] },
    alone: { head: [extras], brief: [tag, environment] },
  }[context.role];
}

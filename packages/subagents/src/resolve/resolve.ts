import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { getCurrentTools } from "@earendil-works/pi-ai";
import type { Agent } from "../data/agent.ts";
import type { Context } from "../data/contexts.ts";
import type { RunRequest } from "../data/request.ts";
import type { Folder, ParentSnapshot } from "../data/snapshot.ts";
import type { Spec } from "../data/spec.ts";
import { CHILD_TOOLS, isGranted } from "../data/tools.ts";
import type { Worktree } from "../data/worktree.ts";
import { openingText, prefixFor } from "../pi/system-text.ts";
import type { Settings } from "../settings.ts";
import type { AgentLayer } from "../wording.ts";
import { agentSections, brief, environment } from "../wording.ts";
import { aboutWorktree } from "../worktrees/wording.ts";
import type { Choices } from "./choices.ts";
import { fileLimits, limitsOf } from "./choices.ts";
import type { Granted } from "./grants.ts";

/** All that a spec is made from. Whatever needs the disk or a wait has been done by the caller. */
export interface ResolveInput {
  request: RunRequest;
  snapshot: ParentSnapshot;
  settings: Settings;
  agent: Agent | undefined;
  choices: Choices;
  ids: { id: string; name: string; sessionId: string };
  folder: Folder;
  /** The folder, or the same place in the worktree. */
  cwd: string;
  worktree: Worktree | undefined;
  knowledge: Knowledge;
}

export interface Knowledge {
  memory: { file: string; folder: string; text: string } | undefined;
  skills: AgentLayer["skills"];
  /** For a child with no agent whose system text is its role. */
  defaultRole: string;
}

export interface Resolved {
  spec: Spec;
  /** For a child on its parent's head. */
  prefix?: AgentMessage[];
}

/** Turns a request into a spec, and touches nothing. The request beats the agent's file, which beats the settings. */
export function resolve(input: ResolveInput): Resolved {
  const { request, snapshot, settings, agent, ids, cwd, worktree, knowledge } = input;
  const { model, thinking, sameModel, portable, context, granted } = input.choices;
  const { outside } = input.folder;
  const { memory, skills } = knowledge;
  const { call } = snapshot;
  const agentName = agent?.name ?? "general-purpose";
  const canWrite = ["write", "edit"].some((tool) => isGranted(granted.grant, tool));
  const onParentHead = context.role === "brief";
  const roleIsBase = context.role === "base" || context.role === "alone";
  const layer = agentSections({
    agent: agentName,
    role: agent?.role ?? (roleIsBase ? knowledge.defaultRole : ""),
    environment: environment({
      cwd,
      worktree: worktree && aboutWorktree(worktree),
      ...toolsToTell(granted, onParentHead ? snapshot : undefined, agent),
    }),
    memory: memory && { ...memory, writable: canWrite },
    skills,
  });
  const places = placeLayer(layer, context);
  const opening = { ...context, portable, base: roleIsBase ? layer.role : undefined };
  const talking = CHILD_TOOLS.filter(
    (tool) => tool !== "call_tool" && snapshot.tools.active.includes(tool) && isGranted(granted.grant, tool),
  );
  const grantedNames = granted.tools.map((tool) => tool.name);
  // An extension's own `bash` or `write` usually works in the process's folder, whatever its session's is.
  const needsOwnProcess = cwd !== snapshot.cwd && snapshot.replacesFileTools;

  const spec: Spec = {
    ...ids,
    context: context.name,
    model: { provider: model.provider, id: model.id },
    thinking,
    sharesRouting: sameModel,
    cwd,
    outside,
    worktree,
    isolation: request.isolation ?? agent?.isolation ?? (needsOwnProcess ? "process" : undefined),
    head: onParentHead
      ? {
          kind: "parent",
          prefixFile: `prefix-${snapshot.key}-${Number(context.history)}${Number(context.addendum)}.json`,
        }
      : {
          kind: "own",
          opening: outside ? opening : openingText(opening, snapshot.prompt),
          sessionLayer: context.role !== "alone",
          agentLayer: places.head.filter(Boolean).join("\n\n"),
        },
    origin:
      context.history && call
        ? {
            timestamp: call.assistant.timestamp,
            callId: call.id,
            briefAs: settings.briefAs === "user-message" ? "user-message" : "tool-result",
          }
        : undefined,
    brief: brief({ history: context.history, layer: places.brief, task: request.task, schema: request.schema }),
    grant: granted.grant,
    activeTools: [
      ...new Set(onParentHead ? [...snapshot.tools.active, ...grantedNames] : [...grantedNames, ...talking]),
    ],
    filters: {
      projectContext: context.projectContext,
      addendum: context.addendum,
      skills: context.skills && (onParentHead || !agent?.skills.length || agent.skills),
      basePrompt: opening.base,
      excludeExtensions: [...(settings.excludeExtensions ?? []), ...(agent?.excludeExtensions ?? [])],
    },
    ...limitsOf(request, fileLimits(agent, settings, snapshot.trusted)),
    identity: {
      agent: agentName,
      name: ids.name,
      parentSessionId: snapshot.sessionId,
      parentCwd: snapshot.cwd,
      trusted: snapshot.trusted,
      sharesHead: onParentHead,
      inheritsContext: !(outside && context.projectContext),
      permissions: agent?.permissions ?? [],
      onlyCommands: granted.onlyCommands && [granted.onlyCommands],
      readOnly: !canWrite,
      worktree: worktree?.path,
      omitsProjectContext: !context.projectContext,
      ownFolders: [memory?.folder, worktree?.path].filter((path) => path !== undefined),
    },
  };
  const prefix = onParentHead ? prefixFor(context, snapshot.request, snapshot.prompt) : undefined;
  return { spec, prefix };
}

function toolsToTell({ tools, grant }: Granted, snapshot: ParentSnapshot | undefined, agent: Agent | undefined) {
  const declared = snapshot && getCurrentTools(snapshot.request).map(({ name }) => name);
  const undeclared = declared && agent?.tools ? tools.filter(({ name }) => !declared.includes(name)) : [];
  const names = tools.filter((tool) => !undeclared.includes(tool)).map(({ name }) => name);
  const unrestricted = declared && !agent?.tools && grant.deny.length === 0;
  return {
    tools: unrestricted && names.join(", ").length > 80 ? undefined : names,
    undeclared,
    avoidCodemode: Boolean(snapshot?.call?.byScript) && grant.allow.some((name) => name.startsWith("mcp__")),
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

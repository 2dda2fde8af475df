// What packages written for @tintinweb/pi-subagents expect: its four verbs, its lifecycle events and its registry.

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { listen } from "@pi-kin/prompt-sections";
import type { Run, RunEvent } from "@pi-kin/prompt-sections/subagents";
import { type Agent, agentNamed } from "../data/agent.ts";
import { fullName } from "../data/models.ts";
import type { RunRequest } from "../data/request.ts";
import { isLive, type RunState } from "../data/run.ts";
import { CHILD_TOOLS, READ_TOOLS } from "../data/tools.ts";
import type { Host } from "../parent/lifecycle.ts";
import { publicRun } from "../runs/public.ts";
import { causes } from "../wording.ts";
import type { Access } from "./access.ts";

const READY = "subagents:ready";
const REGISTRY = Symbol.for("pi-subagents:manager");
const KEPT_WHEN_ISOLATED = [...READ_TOOLS, "bash", "powershell", "edit", "write", ...CHILD_TOOLS];

/** `steered` is the peer's word for a run that wrapped up at a limit. Its callers count `stopped` as done. */
const STATUSES: Record<Run["status"], string> = {
  queued: "queued",
  running: "running",
  waiting: "running",
  done: "completed",
  turn_limit: "steered",
  cost_limit: "steered",
  failed: "error",
  stopped: "stopped",
  timed_out: "aborted",
  looping: "aborted",
  interrupted: "aborted",
};

/** The peer has no questions. A run that asks one goes on, under its id, when the model has answered. */
const hasEnded = (run: Pick<Run, "status">): boolean => !isLive(run) && run.status !== "waiting";

interface Options extends Pick<RunRequest, "name" | "maxTurns" | "cwd" | "isolation"> {
  description?: string;
  model?: string | { provider: string; id: string } | null;
  thinkingLevel?: RunRequest["thinking"];
  inheritContext?: boolean;
  isolated?: boolean;
  structuredOutput?: { schema?: RunRequest["schema"] };
  signal?: AbortSignal;
  onSpawned?(id: string): void;
  onBeforeWorktreeCleanup?: unknown;
}

interface Call {
  requestId: string;
  agentId: string;
  type?: string;
  prompt: string;
  options?: Options | null;
}

export function serveTintinweb(pi: ExtensionAPI, access: Access): void {
  const ours = {};
  // With the peer loaded too, each spawn would run twice. Whoever else says that it is ready gets the verbs.
  let hasPeer = false;
  pi.events.on(READY, (data) => {
    hasPeer ||= data !== ours;
  });

  const topRun = (id: string): RunState | undefined =>
    access.host()?.manager?.runs.findLast((run) => !run.parentId && (run.id === id || run.name === id));
  const verbs: Record<string, (call: Call) => unknown> = {
    ping: () => ({ version: 2 }),
    spawn: (call) => spawn(pi, access, call),
    stop({ agentId }) {
      const run = topRun(agentId);
      if (!run) throw new Error("Agent not found");
      if (hasEnded(run)) throw new Error("Agent is not running");
      void access.host()?.manager?.stop(run.id, causes.byOtherExtension);
    },
    // No await before this, so that a listener to the ending can consume it in time.
    consume({ agentId }) {
      const run = topRun(agentId);
      if (!run || !hasEnded(run)) throw new Error("Agent not found or still running");
      access.host()?.manager?.markDelivered(run);
    },
  };
  for (const [verb, serve] of Object.entries(verbs)) {
    pi.events.on(`subagents:rpc:${verb}`, async (data) => {
      // Like the peer, it is silent while extensions load. Callers ask again when it is ready.
      if (hasPeer || (verb === "ping" && !access.host())) return;
      const channel = `subagents:rpc:${verb}:reply:${(data as Call | undefined)?.requestId}`;
      try {
        const result = await serve(data as Call);
        access.emit(channel, { success: true, ...(result ? { data: result } : {}) });
      } catch (error) {
        access.emit(channel, { success: false, error: (error as Error).message });
      }
    });
  }

  emitLifecycle(pi, access);
  pi.on("session_start", async () => {
    const host = await access.join();
    registry()?.set(host.parent.sessionId, host);
    if (!hasPeer) access.emit(READY, ours);
  });
  pi.on("session_shutdown", () => {
    const host = access.host();
    // Runs that go on through a `/reload` stay in sight.
    if (host && !hasRunning(host)) leaveRegistry(host);
  });
}

async function spawn(pi: ExtensionAPI, access: Access, { type, prompt, options }: Call): Promise<{ id: string }> {
  const { model, signal, structuredOutput, inheritContext, isolated, ...rest } = options ?? {};
  if (rest.onBeforeWorktreeCleanup) throw new Error("@pi-kin/subagents cannot honour onBeforeWorktreeCleanup.");
  if (structuredOutput && !structuredOutput.schema) throw new Error("structuredOutput has no schema.");
  signal?.throwIfAborted();
  const { parent } = await access.join();
  const isKnown = type && agentNamed(parent.agentsFor("extension"), type);
  if (type && !isKnown)
    parent.warn(`An extension asked for the agent "${type}". There is none, so general-purpose runs.`);
  const request: RunRequest = {
    task: prompt,
    agent: isKnown ? type : "general-purpose",
    name: rest.description || rest.name,
    context: inheritContext ? "fork" : undefined,
    model: model && typeof model === "object" ? fullName(model) : (model ?? undefined),
    thinking: rest.thinkingLevel,
    maxTurns: rest.maxTurns,
    cwd: rest.cwd,
    isolation: rest.isolation,
    schema: structuredOutput?.schema,
  };
  const changeAgent = (agent: Agent): Agent => ({
    ...agent,
    ...(isolated && withPisToolsAlone(pi, agent)),
    flags: {
      ...agent.flags,
      ...(isolated && { skills: false }),
      ...(typeof inheritContext === "boolean" && { history: inheritContext }),
    },
  });
  const { id } = await access.start(request, { resultTo: "model", changeAgent });
  const stop = (): void => void access.host()?.manager?.stop(id, causes.byOtherExtension);
  if (signal?.aborted) stop();
  signal?.addEventListener("abort", stop, { once: true, signal: parent.gone });
  rest.onSpawned?.(id);
  return { id };
}

function withPisToolsAlone(pi: ExtensionAPI, { disallowedTools }: Agent): Partial<Agent> {
  const others = pi.getAllTools().flatMap(({ name }) => (KEPT_WHEN_ISOLATED.includes(name) ? [] : name));
  return { disallowedTools: [...disallowedTools, ...others, "mcp__*"], skills: [], subagents: undefined };
}

function emitLifecycle(pi: ExtensionAPI, { emit }: Access): void {
  const compactions = new Map<string, number>();
  // A caller learns a run's id from our reply, so an ending must not overtake that.
  const justQueued = new Set<string>();
  function translate(event: RunEvent): void {
    const { run } = event;
    if (run.parentId) return;
    const about = { id: run.id, type: run.agent, description: run.name };
    if (event.type === "queued") {
      justQueued.add(run.id);
      setImmediate(() => justQueued.delete(run.id));
      const isCreated = run.startedBy !== "extension" && run.resultTo !== "call";
      if (isCreated) emit("subagents:created", { ...about, isBackground: true });
    } else if (event.type === "started") emit("subagents:started", about);
    else if (event.type === "steered") emit("subagents:steered", { id: run.id, message: event.message });
    else if (event.type === "compacted") {
      const compactionCount = (compactions.get(run.id) ?? 0) + 1;
      compactions.set(run.id, compactionCount);
      emit("subagents:compacted", {
        ...about,
        reason: event.reason,
        tokensBefore: event.tokensBefore,
        compactionCount,
      });
    } else if (event.type === "ended" && hasEnded(run)) {
      const record = recordOf(run);
      const channel = ["completed", "steered"].includes(record.status) ? "subagents:completed" : "subagents:failed";
      if (justQueued.has(run.id)) setImmediate(emit, channel, record);
      else emit(channel, record);
    }
  }

  // What happened during a `/reload`, or to a Pi that died, waits until every extension has had its `session_start`.
  let missed: RunEvent[] | undefined = [];
  listen(pi.events, "run", (event) => (missed && event.type === "ended" ? missed.push(event) : translate(event)));
  pi.on("session_start", () => {
    const endings = missed?.splice(0) ?? [];
    missed = undefined;
    if (endings.length > 0) pi.on("resources_discover", () => endings.splice(0).forEach(translate));
  });
}

function recordOf(run: Run): { status: string } & Record<string, unknown> {
  const { id, usage, startedAt, endedAt } = run;
  const { input, output, cacheWrite } = usage;
  const answer = run.data === undefined ? run.text : JSON.stringify(run.data);
  return {
    id,
    type: run.agent,
    description: run.name,
    status: STATUSES[run.status],
    result: [answer, run.worktreeNote].filter(Boolean).join("\n\n"),
    error: run.cause,
    toolUses: run.toolCalls,
    startedAt,
    completedAt: endedAt,
    durationMs: startedAt ? (endedAt ?? Date.now()) - startedAt : 0,
    ...(usage.totalTokens > 0 && { usage, tokens: { input, output, total: input + output + cacheWrite } }),
  };
}

/** One for the process, which can hold many sessions. Only ours has `piKinHosts`. */
const shared = globalThis as { [REGISTRY]?: { piKinHosts?: Map<string, Host> } };
const hasRunning = ({ manager }: Host): boolean => Boolean(manager?.liveCount);

/** Our sessions by id, or undefined when the place is the peer's. */
function registry(): Map<string, Host> | undefined {
  if (shared[REGISTRY]) return shared[REGISTRY].piKinHosts;
  const piKinHosts = new Map<string, Host>();
  const hosts = (): Host[] => [...piKinHosts.values()];
  const entry = {
    piKinHosts,
    hasRunning: () => hosts().some(hasRunning),
    async waitForAll() {
      for (const { manager } of hosts())
        await manager?.activity.waitingFor(() => manager.until(() => manager.liveCount === 0));
    },
    getRecord(id: string) {
      const run = hosts()
        .flatMap(({ manager }) => manager?.runs ?? [])
        .find((one) => one.id === id && !one.parentId);
      return run && recordOf(publicRun(run));
    },
  };
  shared[REGISTRY] = entry;
  return piKinHosts;
}

function leaveRegistry({ parent }: Host): void {
  const hosts = shared[REGISTRY]?.piKinHosts;
  hosts?.delete(parent.sessionId);
  if (hosts?.size === 0) delete shared[REGISTRY];
}

// Every private or undocumented use of Pi is in this file, each with a public way that works less well.
// test/private.test.ts fails when Pi changes under it.

import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import {
  getCurrentSystemMessage,
  getCurrentTools,
  getToolStateChanges,
  type SystemMessage,
  toToolDeclaration,
} from "@earendil-works/pi-ai";
import {
  AgentSession,
  type DefaultResourceLoader,
  type ExtensionAPI,
  type FileEntry,
  type LoadExtensionsResult,
  type NormalizedBuildSystemPromptOptions,
  SessionManager,
  type SourceInfo,
  type ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import { warn } from "@pi-kin/prompt-sections";
import { BRIEF } from "../wording.ts";

/** Gets the transcript and gives what is sent. `next` applies what Pi and the extensions would do to it. */
export type Interceptor = (
  messages: AgentMessage[],
  next: (messages: AgentMessage[]) => Promise<AgentMessage[]>,
) => Promise<AgentMessage[]>;

const INTERCEPTOR = Symbol.for("pi-kin.subagents.interceptor");
interface Slot {
  intercept?: Interceptor;
}
let warnedOfFallback = false;

/** The session behind `pi`, which Pi does not hand to extensions. */
export function sessionOf(pi: ExtensionAPI): AgentSession | undefined {
  const prototype = AgentSession.prototype;
  const original = prototype.getActiveToolNames;
  const seen: AgentSession[] = [];
  function spy(this: AgentSession): string[] {
    seen.push(this);
    return original.call(this);
  }
  if (!Reflect.set(prototype, "getActiveToolNames", spy)) return undefined;
  try {
    pi.getActiveTools();
  } finally {
    prototype.getActiveToolNames = original;
  }
  return seen.find((session) => session.agent?.transformContext && session.resourceLoader && session.modelRuntime);
}

/** Puts `intercept` around everything else that shapes this session's requests. */
export function interceptRequests(pi: ExtensionAPI, intercept: Interceptor): void {
  let slot: Slot | undefined;
  pi.on("session_start", (_event, ctx) => {
    if (slot) return;
    const session = sessionOf(pi);
    slot = session ? slotOf(session.agent) : {};
    slot.intercept = intercept;
    if (session) return;
    interceptInHandlerOrder(pi, intercept);
    if (warnedOfFallback) return;
    warnedOfFallback = true;
    warn(
      ctx,
      "subagents cannot reach into this version of Pi. Children start slower, and may miss the cache beside extensions that edit requests.",
    );
  });
  pi.on("session_shutdown", () => {
    if (slot) slot.intercept = undefined;
  });
}

/** The agent outlives `/reload`, so it is wrapped once and each instance of this extension takes the slot. */
function slotOf(agent: AgentSession["agent"] & { [INTERCEPTOR]?: Slot }): Slot {
  if (agent[INTERCEPTOR]) return agent[INTERCEPTOR];
  const slot: Slot = {};
  const transform = agent.transformContext;
  agent.transformContext = (messages, signal) => {
    const next = async (list: AgentMessage[]): Promise<AgentMessage[]> => (await transform?.(list, signal)) ?? list;
    return slot.intercept ? slot.intercept(messages, next) : next(messages);
  };
  agent[INTERCEPTOR] = slot;
  return slot;
}

/** The message lists that `previewRequest` made. An interceptor must not take them for real requests. */
export const previews = new WeakSet<AgentMessage[]>();

type PromptOptions = NormalizedBuildSystemPromptOptions;
interface PromptInternals {
  _runSystemPromptOptions: PromptOptions | undefined;
  _pendingNextTurnMessages: { content: unknown }[];
  _currentBaseSystemPromptOptions(): PromptOptions;
  _preparePromptAndToolLoadout(options: PromptOptions, messages: AgentMessage[]): SystemMessage | undefined;
}

/**
 * Builds the request that the session would send for `history`, as Pi does at the start of a run, and sends nothing.
 * With `askExtensions`, they get `before_agent_start`, since that is where they add to the prompt.
 */
export async function previewRequest(
  session: AgentSession,
  history: AgentMessage[],
  askExtensions: boolean,
): Promise<{ transcript: AgentMessage[]; sent: AgentMessage[] }> {
  const internals = session as unknown as PromptInternals;
  const message = { role: "custom" as const, customType: BRIEF, content: "", display: false, timestamp: Date.now() };
  const base = internals._runSystemPromptOptions ?? internals._currentBaseSystemPromptOptions();
  const prepared = askExtensions
    ? await session.extensionRunner.emitBeforeAgentStart({ messageType: "custom", message }, base)
    : undefined;
  // An extension may give its message once only, so it is kept for the session's next turn.
  for (const kept of prepared?.messages ?? []) {
    const isKept = internals._pendingNextTurnMessages.some(({ content }) => isDeepStrictEqual(content, kept.content));
    if (!isKept) await session.sendCustomMessage(kept, { deliverAs: "nextTurn" });
  }
  const options = prepared?.systemPromptOptions ?? { ...base };
  if (`${options.selectedTools}` === `${base.selectedTools}`) options.selectedTools = session.getActiveToolNames();
  const patch = internals._preparePromptAndToolLoadout(options, history);
  const tools = getToolStateChanges(getCurrentTools(history), session.agent.state.tools.map(toToolDeclaration));
  const changed = Object.fromEntries(Object.entries(tools).filter(([, list]) => list.length > 0));
  const update: SystemMessage = { role: "system", content: "", timestamp: Date.now(), ...patch, ...changed };
  const changes = patch || Object.keys(changed).length > 0 ? [update] : [];
  const transcript = history.some(({ role }) => role === "system")
    ? [...history, ...changes]
    : [...changes, ...history];
  previews.add(transcript);
  internals._runSystemPromptOptions ??= options;
  try {
    return { transcript, sent: (await session.agent.transformContext?.(transcript)) ?? transcript };
  } finally {
    if (internals._runSystemPromptOptions === options) internals._runSystemPromptOptions = undefined;
  }
}

/** The public way. Pi applies a forced prompt after all handlers, so it is taken from Pi and applied here. */
function interceptInHandlerOrder(pi: ExtensionAPI, intercept: Interceptor): void {
  let options: NormalizedBuildSystemPromptOptions | undefined;
  let forced: string | undefined;
  pi.on("before_agent_start", (event) => {
    options = event.systemPromptOptions;
    forced = undefined;
  });
  pi.on("context_with_system", async (event) => {
    forced ??= options?.forceSystemPrompt;
    if (options) options.forceSystemPrompt = undefined;
    const messages = await intercept(event.messages, async (list) => {
      if (forced === undefined) return list;
      const { toolsAdded, timestamp = 0 } = getCurrentSystemMessage(list) ?? {};
      return [
        { role: "system", content: forced, toolsAdded, timestamp },
        ...list.filter(({ role }) => role !== "system"),
      ];
    });
    return { messages };
  });
}

/** Makes new instances of known extensions. The public `reload()` searches for packages and skills first. */
export async function instantiate(loader: DefaultResourceLoader, paths: string[]): Promise<LoadExtensionsResult> {
  const direct = loader as unknown as { loadFinalExtensionSet?(paths: string[]): Promise<LoadExtensionsResult> };
  if (direct.loadFinalExtensionSet) return direct.loadFinalExtensionSet(paths);
  await loader.reload();
  return loader.getExtensions();
}

/**
 * A child shares its parent's providers. Its own extension instances must not register them again: the parent would
 * be left with callbacks into a session that is gone. Call it before the session is made, and again after.
 */
export function keepProvidersOf({ runtime }: LoadExtensionsResult): void {
  const ignore = (): void => undefined;
  Object.assign(runtime, {
    pendingProviderRegistrations: [],
    pendingNativeProviderRegistrations: [],
    pendingVirtualModelRegistrations: [],
    registerProvider: ignore,
    registerNativeProvider: ignore,
    unregisterProvider: ignore,
    registerVirtualModel: ignore,
    unregisterVirtualModel: ignore,
  });
}

/** Opens a session file whose entries are at hand, so that siblings share their history and do not parse it again. */
export function openSession(file: string, cwd: string, entries: FileEntry[] | undefined): SessionManager {
  const stored = { persist: true, flushed: true, sessionFile: file, sessionDir: dirname(file) };
  const manager = entries && SessionManager.inMemory(cwd, undefined, [...entries]);
  const fits = manager && Object.keys(stored).every((field) => field in manager);
  if (fits) Object.assign(manager, stored);
  return fits ? manager : SessionManager.open(file, undefined, cwd);
}

const wrappedTools = new WeakSet<ToolDefinition>();

/** Puts `around` around every later call of a tool, be it Pi's own or an extension's. A tool is wrapped only once. */
export function wrapTool(
  pi: ExtensionAPI,
  name: string,
  around: (execute: ToolDefinition["execute"]) => ToolDefinition["execute"],
): void {
  const tool = sessionOf(pi)?.getToolDefinition(name);
  if (!tool || wrappedTools.has(tool)) return;
  wrappedTools.add(tool);
  tool.execute = around(tool.execute.bind(tool));
}

/** Has Pi save a session that holds no prompt yet, which it otherwise keeps in memory only. */
export function keepSession(session: AgentSession | undefined): void {
  if (session) Object.assign(session.sessionManager, { _hasConversation: () => true });
}

/** Whether a prompt is on its way through `input` handlers. With no session, it cannot be known. */
export function isPreparingPrompt(session: AgentSession | undefined): boolean {
  return Boolean((session as unknown as { _promptPreflightCount?: number } | undefined)?._promptPreflightCount);
}

const ROUTES = Symbol.for("pi-kin.subagents.routes");

/**
 * Sets the id from which providers make their cache key and affinity headers. Pi warms only requests that carry their
 * session's own id, so the id is swapped below the warmer, in the runtime that a parent and its children share.
 */
export function routeAs(pi: ExtensionAPI, sessionId: string): void {
  const session = sessionOf(pi);
  if (!session) return;
  const runtime: AgentSession["modelRuntime"] & { [ROUTES]?: Map<string | undefined, string> } = session.modelRuntime;
  const routes = runtime[ROUTES] ?? new Map();
  if (!runtime[ROUTES]) {
    runtime[ROUTES] = routes;
    const stream = runtime.streamSimple.bind(runtime);
    runtime.streamSimple = (model, context, options) =>
      stream(model, context, { ...options, sessionId: routes.get(options?.sessionId) ?? options?.sessionId });
  }
  const own = session.sessionId;
  routes.set(own, sessionId);
  pi.on("session_shutdown", () => void routes.delete(own));
}

/** Gives a child's extension instances their parent's sources and flag values, and puts ours first. */
export function adoptExtensions(
  loaded: LoadExtensionsResult,
  like: {
    sources: readonly { path: string; sourceInfo: SourceInfo }[];
    flags: Map<string, boolean | string>;
    first: string;
  },
): void {
  for (const extension of loaded.extensions) {
    const sourceInfo = like.sources.find(({ path }) => path === extension.path)?.sourceInfo ?? extension.sourceInfo;
    for (const owned of [extension, ...extension.tools.values(), ...extension.commands.values()])
      owned.sourceInfo = sourceInfo;
  }
  loaded.extensions.sort((a, b) => Number(b.path === like.first) - Number(a.path === like.first));
  for (const [name, value] of like.flags) loaded.runtime.flagValues.set(name, value);
}

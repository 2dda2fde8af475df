import { randomUUID } from "node:crypto";
import { join, relative } from "node:path";
import { realPath } from "@pi-kin/prompt-sections/project";
import { printable } from "@pi-kin/prompt-sections/text";
import { preloadSkills, readMemory } from "../agents/knowledge.ts";
import type { Agent } from "../data/agent.ts";
import type { Caller, RunRequest } from "../data/request.ts";
import type { RunState } from "../data/run.ts";
import { isLive } from "../data/run.ts";
import type { Spec } from "../data/spec.ts";
import { findFolder } from "../pi/folders.ts";
import type { Parent } from "../pi/parent.ts";
import { setupOf } from "../pi/parent.ts";
import { discover } from "../pi/resources.ts";
import type { Pool } from "../queue/pools.ts";
import { poolFor } from "../queue/pools.ts";
import { choose, findAgent, limitsOf } from "../resolve/choices.ts";
import { regrant } from "../resolve/grants.ts";
import type { Knowledge, Resolved } from "../resolve/resolve.ts";
import { resolve } from "../resolve/resolve.ts";
import type { RunManager } from "../runs/manager.ts";
import { LIMITS } from "../settings.ts";
import { seedOf } from "../storage/transcript.ts";
import { atMost } from "../waiting.ts";
import { clip, refusals, toChild } from "../wording.ts";
import { planWorktree } from "../worktrees/worktree.ts";
import type { Host } from "./lifecycle.ts";
import { managerOf } from "./open.ts";
import { checkRoom, takeSnapshot } from "./snapshot.ts";

const MCP_WAIT_MS = 15_000;

/** The one way into a run, new or resumed. It returns once the run is in the queue, and throws a refusal. */
export async function start(host: Host, request: RunRequest, caller: Caller): Promise<RunState> {
  if (!request.task.trim()) throw new Error(refusals.emptyTask);
  const manager = managerOf(host);
  return request.resume
    ? resume(host.parent, manager, { ...request, resume: request.resume }, caller)
    : spawn(host.parent, manager, request, caller);
}

async function spawn(parent: Parent, manager: RunManager, request: RunRequest, caller: Caller): Promise<RunState> {
  const { agentDir, trusted } = parent;
  const settings = parent.settings();
  const agent = request.agent ? findAgent(parent.agents(), request.agent) : undefined;
  if (agent?.tools?.some((name) => /^mcp|\*/i.test(name))) {
    await atMost(MCP_WAIT_MS, Promise.allSettled(parent.pi.getPendingNamespaces().map(({ ready }) => ready)));
  }
  const snapshot = takeSnapshot(parent, caller);
  const folder = findFolder(parent, request.cwd, agent);
  const choices = choose({ parent: snapshot, settings, agent, folder, request });
  const id = randomUUID().slice(0, 8);
  const label = clip(printable(request.name ?? ""), 60) || `${agent?.name ?? choices.context.name}-${id.slice(0, 4)}`;
  const wantsWorktree = request.worktree ?? agent?.worktree;
  const worktree = wantsWorktree
    ? await planWorktree(folder.path, { agentDir, id, name: label, settings, trusted })
    : undefined;
  const cwd = worktree ? join(worktree.path, relative(worktree.origin, realPath(folder.path))) : folder.path;
  const knowledge = await readKnowledge(parent, agent);

  // Nothing waits from here on, so siblings cannot take the same name or the last place in the queue.
  const ids = { id, name: freeName(manager, label, id), sessionId: randomUUID() };
  const { spec, prefix } = resolve({
    request,
    snapshot,
    settings,
    agent,
    choices,
    ids,
    folder,
    cwd,
    worktree,
    knowledge,
  });
  checkRoom(parent, spec);
  checkQueue(manager);
  const { entries, text } = seedOf(spec, snapshot, parent.ctx.sessionManager.getSessionFile());
  const transcript = manager.store.save(spec, text, prefix);
  return manager.start(
    {
      ...ids,
      agent: spec.identity.agent,
      color: agent?.color,
      context: spec.context,
      model: spec.model,
      worktree,
      transcript,
      ownOffset: manager.store.sizeOf(transcript),
      ...askedBy(caller, request.task, request.background ?? agent?.background),
    },
    { spec, prefix, transcript, entries, pool: poolOf(parent, spec), messages: [] },
  );
}

function resume(
  parent: Parent,
  manager: RunManager,
  request: RunRequest & { resume: string },
  caller: Caller,
): RunState {
  const run = manager.get(request.resume);
  if (isLive(run)) throw new Error(refusals.stillLive(run.name));
  checkQueue(manager);
  const stored = loadForResume(parent, manager, run);
  // A question interrupts the task that the schema was for. A finished run's next task is another.
  const schema = run.status === "done" ? undefined : stored.spec.schema;
  const grant = regrant(stored.spec.grant, setupOf(parent).tools);
  const spec = { ...stored.spec, grant, ...limitsOf(request, { ...stored.spec, schema }) };
  const { id, name, agent, color, context, model, sessionId, worktree, transcript, ownOffset } = run;
  const asked = askedBy(caller, request.task, request.background);
  return manager.start(
    { id, name, agent, color, context, model, sessionId, worktree, transcript, ownOffset, ...asked },
    {
      spec,
      prefix: stored.prefix,
      transcript,
      pool: poolOf(parent, spec),
      messages: [toChild.resume(request.task, request.schema)],
    },
  );
}

function loadForResume(parent: Parent, manager: RunManager, run: RunState): Resolved {
  try {
    const stored = manager.store.load(run);
    const { identity, filters } = stored.spec;
    const neededTrust = identity.trusted && identity.permissions.length + filters.excludeExtensions.length > 0;
    if (neededTrust && !parent.trusted) throw new Error(refusals.trustWithdrawn);
    return stored;
  } catch (error) {
    throw new Error(refusals.noHistory(run.name, (error as Error).message));
  }
}

function askedBy(
  { kind, resultTo }: Caller,
  task: string,
  background = false,
): Pick<RunState, "task" | "startedBy" | "resultTo"> {
  return { task: clip(task, 200), startedBy: kind, resultTo: background && resultTo === "call" ? "model" : resultTo };
}

async function readKnowledge(parent: Parent, agent: Agent | undefined): Promise<Knowledge> {
  const { agentDir, project, warn } = parent;
  return {
    memory: agent && readMemory(agent, { agentDir, root: project.root }, warn),
    skills: agent ? preloadSkills(agent, (await discover(parent)).skills, warn) : [],
    defaultRole: parent.agents().find(({ name }) => name === "general-purpose")?.role ?? "",
  };
}

/** Adds a suffix while another unfinished run has the name. */
function freeName(manager: RunManager, name: string, id: string): string {
  const namesake = manager.find(name);
  return namesake && (isLive(namesake) || namesake.status === "waiting") ? `${name}-${id.slice(0, 4)}` : name;
}

function checkQueue(manager: RunManager): void {
  if (manager.liveCount >= LIMITS.concurrent) throw new Error(refusals.queueFull(LIMITS.concurrent));
}

function poolOf(parent: Parent, { model: { provider, id } }: Spec): Pool {
  return poolFor({ provider, baseUrl: parent.ctx.modelRegistry.find(provider, id)?.baseUrl ?? "" }, parent.settings());
}

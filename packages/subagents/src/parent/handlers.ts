// The parent's three tools. This module and all behind it load after the session's first request.
import type { AgentToolResult } from "@earendil-works/pi-coding-agent";
import { discover } from "../discovery.ts";
import { limitsOf, toolsOf } from "../resolve/choices.ts";
import { regrant } from "../resolve/grants.ts";
import { type Lane, laneFor } from "../resolve/lanes.ts";
import { checkRoom, momentOf } from "../resolve/moment.ts";
import { nearest } from "../resolve/nearest.ts";
import { resolveCall } from "../resolve/resolve.ts";
import type { Spec } from "../resolve/spec.ts";
import { Family, resultKey } from "../runs/family.ts";
import type { Mail } from "../runs/ledger.ts";
import { recover } from "../runs/recovery.ts";
import { isLive, type RunState } from "../runs/state.ts";
import { seedOf } from "../runs/transcript.ts";
import { LIMITS } from "../settings.ts";
import { type Args, type Call, textResult } from "../tools.ts";
import { streamProgress } from "../views/progress.ts";
import { showWidget } from "../views/widget.ts";
import { causes, refusals, toChild, toParent } from "../wording.ts";
import type { Parent } from "./session.ts";

export { rehearse } from "./rehearsal.ts";

const WAIT_MS = 120_000;

/** Takes over the family that a `/reload` left, or rebuilds the one that the session records. */
export async function openFamily(parent: Parent): Promise<void> {
  const kept = parent.family;
  if (!kept) return recover(familyOf(parent), parent);
  kept.attach(parent);
  showWidget(parent, kept);
}

function familyOf(parent: Parent): Family {
  if (!parent.family) {
    const family = new Family(parent);
    parent.family = family;
    showWidget(parent, family);
    setTimeout(() => family.store.prune(), 250).unref();
  }
  return parent.family;
}

export async function delegate(parent: Parent, call: Call<"subagent">): Promise<AgentToolResult<unknown>> {
  const { args, signal, onUpdate } = call;
  if (!args.task.trim()) throw new Error(refusals.emptyTask);
  const family = familyOf(parent);
  const { id, background } = args.resume ? resume(parent, family, args) : await spawn(parent, family, call);
  const current = (): RunState => family.find(id) as RunState;
  if (background) {
    const text = toParent.started(current());
    return {
      ...textResult(text),
      details: { runs: [current()] },
      structuredContent: { id, status: current().status, text },
    };
  }
  const stopStreaming = streamProgress(family, current, onUpdate);
  const ended = await family.pacing.waitingFor(() => family.changes.until(() => !isLive(current()), { signal }));
  stopStreaming();
  if (!ended) await family.stop(id, "stopped", causes.byUser);
  if (!ended && isNested(call.id)) {
    // The script has been aborted too, so the model gets what the child found as a message.
    family.outbox.hush(id);
    throw new Error(causes.byUser);
  }
  const result = handOver(family, id, call.id);
  // A script reads `status`; an error would make its call throw.
  return { ...result, isError: !["done", "waiting", "turn_limit"].includes(current().status) && !isNested(call.id) };
}

async function spawn(
  parent: Parent,
  family: Family,
  { id, args }: Call<"subagent">,
): Promise<{ id: string; background: boolean }> {
  const moment = momentOf(parent, id);
  const { spec, prefix, background, color } = await resolveCall(parent, args, moment, await discover(parent));
  checkRoom(parent, spec);
  checkQueue(family);
  const namesake = family.find(spec.name);
  if (namesake && (isLive(namesake) || namesake.status === "waiting")) {
    spec.name = `${spec.name}-${spec.id.slice(0, 4)}`;
    spec.identity.name = spec.name;
  }
  const { entries, text } = seedOf(spec, moment, parent.ctx.sessionManager.getSessionFile());
  const transcript = family.store.save(spec, text, prefix);
  const { name, context, model, sessionId, worktree } = spec;
  const identity = {
    id: spec.id,
    name,
    agent: spec.identity.agent,
    color,
    context,
    model,
    sessionId,
    worktree,
    transcript,
  };
  family.start(
    { ...identity, ownOffset: family.store.sizeOf(transcript) },
    { spec, prefix, transcript, entries, lane: laneOf(parent, spec), messages: [] },
  );
  return { id: spec.id, background };
}

function resume(parent: Parent, family: Family, args: Args<"subagent">): { id: string; background: boolean } {
  const run = findRun(family, args.resume ?? "");
  if (isLive(run)) throw new Error(refusals.stillLive(run.name));
  checkQueue(family);
  let stored: ReturnType<Family["store"]["load"]>;
  try {
    stored = family.store.load(run);
  } catch (error) {
    throw new Error(refusals.noHistory(run.name, (error as Error).message));
  }
  const { identity, filters } = stored.spec;
  if (identity.trusted && !parent.trusted && identity.permissions.length + filters.excludeExtensions.length > 0) {
    throw new Error(refusals.noHistory(run.name, refusals.trustWithdrawn));
  }
  // A question interrupts the task that the schema was for. A finished run's next task is another.
  const schema = run.status === "done" ? undefined : stored.spec.schema;
  const grant = regrant(stored.spec.grant, toolsOf(parent));
  const spec = { ...stored.spec, grant, ...limitsOf(args, { ...stored.spec, schema }) };
  const { id, name, agent, color, context, model, sessionId, worktree, transcript, ownOffset } = run;
  family.start(
    { id, name, agent, color, context, model, sessionId, worktree, transcript, ownOffset },
    {
      spec,
      prefix: stored.prefix,
      transcript,
      lane: laneOf(parent, spec),
      messages: [toChild.resume(args.task, args.schema)],
    },
  );
  return { id, background: args.background ?? false };
}

export async function getResult(
  parent: Parent,
  { id: callId, args, signal }: Call<"get_subagent_result">,
): Promise<AgentToolResult<unknown>> {
  const family = familyOf(parent);
  const id = args.id ? findRun(family, args.id).id : undefined;
  if (args.wait) {
    const watched = family.runs.filter((run) => isLive(run) && (id ?? run.id) === run.id).map((run) => run.id);
    const newQuestion = (): boolean =>
      !isNested(callId) && family.runs.some((run) => run.status === "waiting" && family.outbox.has(resultKey(run)));
    const over = (): boolean => watched.every((one) => !isLive(family.find(one) as RunState)) || newQuestion();
    await family.pacing.waitingFor(() => family.changes.until(over, { signal, ms: WAIT_MS }));
  }
  if (id) return handOver(family, id, callId, args.wait);
  const { texts, details } = args.wait ? take(family, callId, () => true) : { texts: [], details: undefined };
  const text = [toParent.list(family.runs), ...texts].join("\n\n");
  return { ...textResult(text), details, structuredContent: { id: "", status: "list", text } };
}

export async function steer(
  parent: Parent,
  { id: callId, args }: Call<"steer_subagent">,
): Promise<AgentToolResult<unknown>> {
  const family = familyOf(parent);
  const run = findRun(family, args.id);
  if (args.stop) {
    await family.stop(run.id, "stopped", causes.byParent);
    const { content, details } = handOver(family, run.id, callId);
    return { content, details };
  }
  if (!args.message?.trim()) throw new Error(refusals.steerNeeds);
  if (!family.steer(run.id, args.message)) throw new Error(refusals.notLive(run));
  return textResult(toParent.steered(run));
}

/** A run's mail as a tool result, which is then not sent as a message. With `questions`, other runs' questions too. */
function handOver(family: Family, id: string, callId: string, questions = false): AgentToolResult<unknown> {
  const run = family.find(id) as RunState;
  const asking = (runId: string): boolean => questions && !isNested(callId) && family.find(runId)?.status === "waiting";
  const { texts, details } = take(family, callId, (runId) => runId === id || asking(runId));
  const report = toParent.report(run);
  const others = texts.filter((text) => text !== report);
  const text = run.status === "done" ? run.text : report;
  return {
    content: [{ type: "text", text: [...others, report].join("\n\n") }],
    details: { ...details, runs: [{ ...run, text: "", data: undefined }] },
    structuredContent: { id, status: run.status, text, ...(run.data === undefined ? {} : { data: run.data }) },
  };
}

function take(family: Family, callId: string, of: (runId: string) => boolean): ReturnType<Family["outbox"]["take"]> {
  if (!isNested(callId)) return family.outbox.take(({ runId }) => of(runId));
  // A script gets the result alone. Notes, and how to take a worktree's changes, still reach the model as a message.
  const forScript = (mail: Mail): boolean =>
    mail.key === resultKey(family.find(mail.runId) as RunState) && !family.find(mail.runId)?.worktree;
  const taken = family.outbox.take((mail) => of(mail.runId) && forScript(mail));
  if (taken.texts.length > 0) family.write({ delivered: taken.details.delivered });
  return taken;
}

/** Whether a script made the call, and not the model. Pi names such a call after the one that runs the script. */
function isNested(callId: string): boolean {
  return /\/\d+$/.test(callId);
}

function findRun(family: Family, idOrName: string): RunState {
  const run = family.find(idOrName.trim());
  if (run) return run;
  throw new Error(
    refusals.unknownRun(
      idOrName,
      nearest(
        idOrName,
        family.runs.map(({ name }) => name),
      ),
    ),
  );
}

function checkQueue(family: Family): void {
  if (family.liveCount >= LIMITS.concurrent) throw new Error(refusals.queueFull(LIMITS.concurrent));
}

function laneOf(parent: Parent, { model: { provider, id } }: Spec): Lane {
  return laneFor({ provider, baseUrl: parent.ctx.modelRegistry.find(provider, id)?.baseUrl ?? "" }, parent.settings());
}

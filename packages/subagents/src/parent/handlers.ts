// The parent's three tools. This module and all behind it load after the session's first request.
import type { AgentToolResult } from "@earendil-works/pi-coding-agent";
import { nearest } from "../resolve/nearest.ts";
import { Family, resultKey } from "../runs/family.ts";
import { recover } from "../runs/recovery.ts";
import { isLive, type RunState } from "../runs/state.ts";
import { type Call, textResult } from "../tools.ts";
import { streamProgress } from "../views/progress.ts";
import { showWidget } from "../views/widget.ts";
import { causes, refusals, toParent } from "../wording.ts";
import { handOver, isNested, take } from "./handover.ts";
import type { Parent } from "./session.ts";
import { resume, spawn } from "./starting.ts";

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
  const { id, background } = args.resume
    ? resume(parent, family, findRun(family, args.resume), args)
    : await spawn(parent, family, call);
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

// Gives a run's mail to the model, or to its script, as the result of a tool call.
import type { AgentToolResult } from "@earendil-works/pi-coding-agent";
import { type Family, resultKey } from "../runs/family.ts";
import type { Mail } from "../runs/ledger.ts";
import type { RunState } from "../runs/state.ts";
import { toParent } from "../wording.ts";

/** A run's mail as a tool result, which is then not sent as a message. With `questions`, other runs' questions too. */
export function handOver(family: Family, id: string, callId: string, questions = false): AgentToolResult<unknown> {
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

export function take(
  family: Family,
  callId: string,
  of: (runId: string) => boolean,
): ReturnType<Family["outbox"]["take"]> {
  if (!isNested(callId)) return family.outbox.take(({ runId }) => of(runId));
  // A script gets the result alone. Notes, and how to take a worktree's changes, still reach the model as a message.
  const forScript = (mail: Mail): boolean =>
    mail.key === resultKey(family.find(mail.runId) as RunState) && !family.find(mail.runId)?.worktree;
  const taken = family.outbox.take((mail) => of(mail.runId) && forScript(mail));
  if (taken.texts.length > 0) family.write({ delivered: taken.details.delivered });
  return taken;
}

/** Whether a script made the call, and not the model. Pi names such a call after the one that runs the script. */
export function isNested(callId: string): boolean {
  return /\/\d+$/.test(callId);
}

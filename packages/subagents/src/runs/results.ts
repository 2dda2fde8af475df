import type { AgentToolResult } from "@earendil-works/pi-coding-agent";
import type { RunState } from "../data/run.ts";
import { withoutAnswer } from "../data/run.ts";
import type { Carried } from "../storage/ledger.ts";
import { toParent } from "../wording.ts";

/** A run as the result of a tool call. `texts` are what the model reads, and `delivered` their keys. */
export function toolResultOf(run: RunState, texts: string[], delivered: string[]): AgentToolResult<unknown> {
  const { id, status, data, effects } = run;
  const text = status === "done" ? run.text : toParent.report(run);
  const facts = effects && { ...effects, changedFiles: [...effects.changedFiles] };
  return {
    content: [{ type: "text", text: texts.join("\n\n") }],
    details: { delivered, runs: [withoutAnswer(run)] } satisfies Carried,
    structuredContent: { id, status, text, ...(data === undefined ? {} : { data }), ...facts },
  };
}

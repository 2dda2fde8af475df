// Runs in the errand's Pi, where it stands in for the model's provider and hands each request to the eval.
import { once } from "node:events";
import { createAssistantMessageEventStream, fauxAssistantMessage } from "@earendil-works/pi-ai";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { MODEL_VARIABLE, type Question } from "../protocol.ts";

const COMMAND_SECONDS = 30;

export default function errand(pi: ExtensionAPI): void {
  const model = JSON.parse(process.env[MODEL_VARIABLE] ?? "");
  pi.registerProvider(model.provider, {
    api: model.api,
    baseUrl: model.baseUrl,
    apiKey: "none",
    models: [model],
    streamSimple(_model, context, { sessionId, reasoning, signal } = {}) {
      const stream = createAssistantMessageEventStream();
      process.send?.({ context, options: { sessionId, reasoning } } satisfies Question);
      once(process, "message", { signal }).then(
        ([message]) => stream.end(message),
        () => stream.end(fauxAssistantMessage([], { stopReason: "aborted" })),
      );
      return stream;
    },
  });

  pi.registerFlag("alone", { type: "boolean", description: "Refuse to delegate, with the tools still declared" });
  pi.on("tool_call", (event) => {
    if (event.toolName === "bash") event.input.timeout = COMMAND_SECONDS;
    const refused = event.toolName === "subagent" && pi.getFlag("alone");
    return refused ? { block: true, reason: "There are no subagents here. Do the task yourself." } : undefined;
  });
}

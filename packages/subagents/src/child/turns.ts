import { type AssistantMessage, contentText } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { ask } from "@pi-kin/prompt-sections";
import { fullName } from "../data/models.ts";
import type { Channel, Launch, Settled } from "../data/protocol.ts";
import { BRIEF, causes, PARENT_MESSAGE, summarizeCall, toChild } from "../wording.ts";
import { isBrief } from "./requests.ts";

/** Turns that a child gets after it is told to wrap up. */
const GRACE_TURNS = 2;

/** Runs the agent as the parent commands, reports what it does, and holds it to its turn limit. */
export function takeTurns(
  pi: ExtensionAPI,
  { spec, guarded }: Launch,
  channel: Channel,
): { ask(question: string): void } {
  let ctx: ExtensionContext;
  let turns = 0;
  let wrappingUp = false;
  let question: string | undefined;
  let lastReply: AssistantMessage | undefined;
  let proceed: ((messages: string[]) => void) | undefined;
  const mustHalt = (): boolean => question !== undefined || turns >= spec.maxTurns + GRACE_TURNS;

  pi.on("session_start", (_event, started) => {
    ctx = started;
  });

  async function prompt(messages: string[]): Promise<void> {
    const guard = guarded ? await ask(pi.events, "guard", null) : undefined;
    if (guard && guard.status !== "answered") {
      const cause = causes.unguarded(guard.status === "failed" ? guard.problem : undefined);
      return channel.report({ type: "settled", end: { status: "failed", cause } });
    }
    // An extension may have set its usual model in `session_start`.
    const model = ctx.modelRegistry.find(spec.model.provider, spec.model.id);
    if (model && (!ctx.model || fullName(ctx.model) !== fullName(model))) await pi.setModel(model);
    if (pi.getThinkingLevel() !== spec.thinking) pi.setThinkingLevel(spec.thinking);
    const briefed = ctx.sessionManager
      .getBranch()
      .some((entry) => isBrief(spec, entry.type === "message" ? entry.message : entry));
    const text = [...(briefed ? [] : [spec.brief]), ...messages].join("\n\n");
    const kind = briefed ? { customType: PARENT_MESSAGE } : { customType: BRIEF, details: { briefOf: spec.id } };
    // An empty message starts the agent and never reaches the wire.
    pi.sendMessage({ ...kind, content: text || [], display: text !== "" }, { triggerTurn: true });
  }

  channel.onCommand((command) => {
    if (command.type === "prompt") {
      prompt(command.messages).catch((error) =>
        channel.report({ type: "settled", end: { status: "failed", cause: `${error}` } }),
      );
      return;
    }
    if (command.type === "abort") ctx.abort();
    proceed?.(command.type === "go" ? command.messages : []);
  });

  pi.on("turn_start", () => {
    if (mustHalt()) ctx.abort();
  });

  pi.on("message_end", ({ message }) => {
    if ("usage" in message && message.usage) channel.report({ type: "usage", usage: message.usage });
    if (message.role !== "assistant") return;
    lastReply = message;
    const whole = message.stopReason !== "error" && message.stopReason !== "aborted";
    if (whole) turns++;
    const text = contentText(message.content).trim();
    if (whole || text) channel.report({ type: "reply", text });
  });

  pi.on("session_compact", ({ compactionEntry: { usage } }) => {
    if (usage) channel.report({ type: "usage", usage });
  });

  pi.on("tool_execution_start", ({ toolName, args }) => {
    if (toolName !== "call_tool")
      channel.report({ type: "call", tool: toolName, summary: summarizeCall(toolName, args) });
  });

  pi.on("turn_end", async ({ toolResults, entries }) => {
    if (toolResults.length === 0 || mustHalt() || ctx.signal?.aborted) return undefined;
    const messages = await new Promise<string[]>((resolve) => {
      proceed = resolve;
      channel.report({ type: "turn" });
    });
    if (turns >= spec.maxTurns && !wrappingUp) {
      wrappingUp = true;
      messages.push(toChild.wrapUp);
    }
    if (messages.length === 0) return undefined;
    return {
      entries: [
        ...entries,
        { type: "custom_message", customType: PARENT_MESSAGE, content: messages.join("\n\n"), display: true },
      ],
    };
  });

  function ending(aborted: boolean): Settled {
    if (question !== undefined) return { status: "waiting", question };
    if (aborted) return mustHalt() ? { status: "turn_limit" } : { status: "stopped", cause: causes.byExtension };
    if (lastReply?.stopReason === "error") return { status: "failed", cause: causes.provider(lastReply.errorMessage) };
    if (lastReply?.stopReason === "length") return { status: "failed", cause: causes.cutOff };
    return { status: wrappingUp ? "turn_limit" : "done" };
  }
  pi.on("agent_settled", ({ aborted }) => channel.report({ type: "settled", end: ending(aborted) }));

  return {
    ask(asked) {
      question = question === undefined ? asked : `${question}\n${asked}`;
    },
  };
}

import { randomBytes } from "node:crypto";
import { contentText, type ToolCall } from "@earendil-works/pi-ai";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Spec } from "../data/spec.ts";
import { isAnswer } from "../data/templates.ts";
import { READ_TOOLS } from "../data/tools.ts";
import { isSearch } from "./authority.ts";

/**
 * After a brief, a small model may write its first call as plain JSON, which would end the run as its answer. This makes
 * the call. Since such text could be a real answer or a quotation, it holds only for a first reply, and a call that looks.
 */
export function makeWrittenCall(pi: ExtensionAPI, spec: Spec): void {
  let isFirst = true;
  pi.on("message_end", ({ message }) => {
    if (message.role !== "assistant" || message.stopReason === "error" || !isFirst) return undefined;
    isFirst = false;
    if (spec.schema || message.stopReason === "aborted" || !isAnswer(message)) return undefined;
    const text = contentText(message.content).trim();
    // What follows a call on the first line is made up, since the model has had no result.
    const call = callIn(text) ?? callIn(text.split("\n", 1).join());
    if (!call || !onlyLooks(spec, call.name, call.arguments)) return undefined;
    const content = [...message.content.filter(({ type }) => type !== "text"), call];
    return { message: { ...message, content, stopReason: "toolUse" } };
  });
}

function onlyLooks(spec: Spec, tool: string, args: Record<string, unknown>): boolean {
  return READ_TOOLS.includes(tool === "call_tool" ? `${args.name}` : tool) || isSearch(spec, tool, args);
}

function callIn(text: string): ToolCall | undefined {
  try {
    const { name, arguments: args, ...rest } = JSON.parse(text);
    const isCall = typeof name === "string" && args?.constructor === Object && Object.keys(rest).length === 0;
    // Mistral takes only ids of nine letters and digits.
    return isCall
      ? { type: "toolCall", id: randomBytes(5).toString("hex").slice(1), name, arguments: args }
      : undefined;
  } catch {
    return undefined;
  }
}

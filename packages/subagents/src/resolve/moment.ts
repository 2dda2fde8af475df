import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { AssistantMessage } from "@earendil-works/pi-ai";
import { DEFAULT_COMPACTION_SETTINGS, type SessionEntry } from "@earendil-works/pi-coding-agent";
import type { Parent } from "../parent/session.ts";
import { refusals } from "../wording.ts";
import { type Prompt, promptOf } from "./head.ts";
import type { Spec } from "./spec.ts";

/** The parent as it stood when its model made a call. */
export interface Moment {
  /** The same for siblings. */
  key: string;
  /** What the parent last sent, after every extension's edits. */
  request: AgentMessage[];
  prompt: Prompt;
  /** Its session's entries, up to `assistant`. */
  branch: SessionEntry[];
  assistant: AssistantMessage;
  /** The call in `assistant`: to `subagent` itself or, when `nested`, to the script that called it. */
  callId: string;
  nested: boolean;
  active: string[];
}

export function momentOf(parent: Parent, toolCallId: string): Moment {
  const branch = parent.ctx.sessionManager.getBranch();
  const at = branch.findLastIndex((entry) => entry.type === "message" && entry.message.role === "assistant");
  const entry = branch[at];
  const assistant = entry?.type === "message" && entry.message.role === "assistant" ? entry.message : undefined;
  const call = assistant?.content.find(
    (block) => block.type === "toolCall" && (block.id === toolCallId || toolCallId.startsWith(`${block.id}/`)),
  );
  const last = parent.lastRequest();
  if (!entry || !assistant || call?.type !== "toolCall" || !last) throw new Error(refusals.noRequest);
  return {
    key: entry.id,
    request: last.sent,
    prompt: promptOf(last.sent, last.transcript),
    branch: branch.slice(0, at + 1),
    assistant,
    callId: call.id,
    nested: call.id !== toolCallId,
    active: parent.pi.getActiveTools(),
  };
}

/** Refuses a fork that would have to compact before its first step, which loses both the history and the cache. */
export function checkRoom({ ctx, pi, session }: Parent, spec: Spec): void {
  const model = ctx.modelRegistry.find(spec.model.provider, spec.model.id);
  if (!spec.origin || !model?.contextWindow) return;
  const { enabled, reserveTokens = 0 } = session?.settingsManager.getCompactionSettings(model) ?? {
    ...DEFAULT_COMPACTION_SETTINGS,
    ...pi.getSettings().compaction,
  };
  const tokens = ctx.getContextUsage()?.tokens ?? 0;
  // Pi's default reserve is more than some local models' whole window.
  const reserve =
    enabled && reserveTokens < model.contextWindow ? reserveTokens : Math.min(4096, model.contextWindow / 8);
  if (tokens + spec.brief.length / 4 > model.contextWindow - reserve)
    throw new Error(refusals.noRoom(tokens, model.contextWindow));
}

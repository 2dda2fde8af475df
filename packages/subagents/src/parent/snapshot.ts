import { DEFAULT_COMPACTION_SETTINGS } from "@earendil-works/pi-coding-agent";
import type { Caller } from "../data/request.ts";
import type { ParentSnapshot } from "../data/snapshot.ts";
import type { Spec } from "../data/spec.ts";
import type { Parent } from "../pi/parent.ts";
import { setupOf } from "../pi/parent.ts";
import { promptOf } from "../pi/system-text.ts";
import { refusals } from "../wording.ts";

export function takeSnapshot(parent: Parent, { kind, callId = "" }: Caller): ParentSnapshot {
  const branch = parent.ctx.sessionManager.getBranch();
  const at = branch.findLastIndex((entry) => entry.type === "message" && entry.message.role === "assistant");
  const entry = branch[at];
  const assistant = entry?.type === "message" && entry.message.role === "assistant" ? entry.message : undefined;
  const call = assistant?.content.find(
    (block) => block.type === "toolCall" && (block.id === callId || callId.startsWith(`${block.id}/`)),
  );
  const last = parent.lastRequest();
  if (!entry || !assistant || call?.type !== "toolCall" || !last) throw new Error(refusals.noRequest);
  return {
    ...setupOf(parent),
    key: entry.id,
    request: last.sent,
    prompt: promptOf(last.sent, last.transcript),
    branch: branch.slice(0, at),
    call: { assistant, id: call.id, byScript: kind === "script" },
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

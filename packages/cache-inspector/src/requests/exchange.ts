import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { RequestPart } from "@pi-kin/prompt-sections/prefix";
import { layOut } from "./layout.ts";

const USUAL_LIFETIME_SECONDS = 300;

export interface Sent {
  payload: unknown;
  at: number;
  /** The user may pick another before the answer is in. */
  model: ExtensionContext["model"];
}

/** A request, and what its answer said about the cache. */
export interface Exchange {
  parts: RequestPart[];
  sentAt: number;
  model: string;
  thinking?: string;
  /** How long the provider keeps an unused cache entry. */
  lifetimeMs: number;
  promptTokens: number;
  cachedTokens: number;
  writtenTokens: number;
  /** It was refused or stopped before the provider counted any of it. */
  failed: boolean;
}

export function exchangeOf(
  sent: Sent,
  { usage, provider, model, stopReason, thinkingLevel }: AssistantMessage,
): Exchange {
  const promptTokens = usage.input + usage.cacheRead + usage.cacheWrite;
  const retention = process.env.PI_CACHE_RETENTION === "long" ? "long" : "short";
  return {
    parts: layOut(sent.payload),
    sentAt: sent.at,
    model: `${provider}/${model}`,
    thinking: thinkingLevel,
    lifetimeMs: 1000 * (sent.model?.promptCache?.[retention] ?? USUAL_LIFETIME_SECONDS),
    promptTokens,
    cachedTokens: usage.cacheRead,
    writtenTokens: usage.cacheWrite,
    failed: promptTokens === 0 && (stopReason === "error" || stopReason === "aborted"),
  };
}

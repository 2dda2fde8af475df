// How long a provider keeps a prompt, and what a token costs there in money and in time.
import type { Break, Exchange, ModelFacts, Prices } from "./data.ts";

const MINUTE = 60_000;

type Server = Pick<Exchange, "api" | "local" | "lifetimeMs" | "longRetention">;

/** No local server bills for cache writes, so one that reports them is a proxy for a hosted provider. */
export function runsLocally({ local, lifetimeMs }: Server, facts: ModelFacts): boolean {
  return local === true && lifetimeMs === undefined && facts.reported !== "writes";
}

/** How long an unused cache entry lasts. A local server keeps a prompt until it needs the room. */
export function lifetimeOf(server: Server, facts: ModelFacts): number {
  if (runsLocally(server, facts)) return Number.POSITIVE_INFINITY;
  if (server.lifetimeMs !== undefined) return server.lifetimeMs;
  // The OpenAI models that bill for writes keep them for half an hour.
  if (server.api.endsWith("responses") && facts.reported === "writes") return 30 * MINUTE;
  return server.longRetention && /^(anthropic|bedrock)/.test(server.api) ? 60 * MINUTE : 5 * MINUTE;
}

/** Whether a change of the thinking level can lose the cache. Turning thinking on or off always can. */
export function thinkingMatters(
  earlier: Pick<Exchange, "thinking">,
  later: Pick<Exchange, "thinking" | "thinkingInMessage">,
): boolean {
  if (earlier.thinking === later.thinking) return false;
  return !later.thinkingInMessage || earlier.thinking === "off" || later.thinking === "off";
}

/** What it costs to process tokens that could have been read from the cache. */
export function costOf(tokens: number, prices: Prices, facts: ModelFacts): Pick<Break, "cost" | "seconds"> {
  return { cost: rounded(tokens * Math.max(0, prices.miss - prices.read)), seconds: secondsFor(tokens, facts) };
}

export function secondsFor(tokens: number, { prefill }: ModelFacts): number | undefined {
  return prefill && rounded((tokens * prefill.ms) / prefill.tokens / 1000);
}

/** Drops the noise of floating point from a figure that is stored. */
export function rounded(value: number): number {
  return Math.round(value * 1e8) / 1e8;
}

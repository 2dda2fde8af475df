import type { JsonValue, Usage } from "@earendil-works/pi-ai";
import type { Worktree } from "./worktree.ts";

export type End = "done" | "failed" | "timed_out" | "turn_limit" | "stopped" | "interrupted";
/** `waiting` has asked its parent a question. Like the ends, it goes back to `queued` when it is resumed. */
export type Status = "queued" | "running" | "waiting" | End;

/** A snapshot of a run. Only its family makes new ones. */
export interface RunState {
  readonly id: string;
  readonly name: string;
  readonly agent: string;
  readonly color?: string;
  readonly context: string;
  readonly model: { provider: string; id: string };
  readonly sessionId: string;
  readonly transcript: string;
  /** Where the child's own entries start in the transcript, in bytes. */
  readonly ownOffset: number;
  readonly worktree?: Worktree;
  /** Counts from 1; each `resume` starts another. All that follows is about the latest. */
  readonly leg: number;
  readonly legOffset: number;
  readonly status: Status;
  /** What it is doing, or why it waits. */
  readonly activity: string;
  readonly startedAt?: number;
  readonly endedAt?: number;
  readonly turns: number;
  readonly usage: Usage;
  /** Its latest tool calls, a line each. */
  readonly calls: readonly string[];
  /** Its answer, its question, or what it had found when it was cut short. */
  readonly text: string;
  readonly data?: JsonValue;
  readonly cause?: string;
  readonly worktreeNote?: string;
}

export type Ending = Pick<RunState, "cause" | "data" | "worktreeNote"> & { status: End | "waiting"; text: string };

export function isLive({ status }: Pick<RunState, "status">): boolean {
  return status === "queued" || status === "running";
}

export const NO_USAGE: Usage = {
  input: 0,
  output: 0,
  cacheRead: 0,
  cacheWrite: 0,
  totalTokens: 0,
  cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 },
};

export function addUsage(a: Usage, b: Usage): Usage {
  const sum = <Keys extends string>(x: Record<Keys, number>, y: Record<Keys, number>, keys: Keys[]) =>
    Object.fromEntries(keys.map((key) => [key, x[key] + (y[key] ?? 0)])) as Record<Keys, number>;
  const kinds = ["input", "output", "cacheRead", "cacheWrite"] as const;
  return { ...sum(a, b, [...kinds, "totalTokens"]), cost: sum(a.cost, b.cost, [...kinds, "total"]) };
}

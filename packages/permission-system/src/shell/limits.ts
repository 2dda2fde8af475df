import type { UnknownCause } from "../causes.ts";
import type { Effect } from "./effects.ts";

export const MAX_BYTES = 1_000_000;
export const MAX_DEPTH = 100;
/** A step is about one word. A short command can expand without end, so every kind of work is counted. */
export const MAX_STEPS = 50_000;
/** The most possible states of the shell at one point of a script. */
export const MAX_STATES = 16;
/** The most words that one word, or one listing, may become. */
export const MAX_WORDS = 5000;
/** Variables past this many are not known. */
export const MAX_VARIABLES = 200;

export class PastLimit extends Error {
  cause: UnknownCause;
  constructor(cause: UnknownCause) {
    super(cause);
    this.cause = cause;
  }
}

/** The steps that judging an effect will take. */
export function costOf(effect: Effect): number {
  if (effect.kind === "search") return 100;
  if (effect.kind === "file") return 2 + (effect.path.split("/").length / 10) ** 2;
  return 1 + effect.source.length / 100;
}

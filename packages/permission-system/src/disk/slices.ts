// Long work on the disk, done in slices. A session's children share its event loop, so nothing may hold it for long.
import { setImmediate } from "node:timers/promises";

/**
 * Work that can pause at each `yield`. Yielding "events" asks that waiting file events be delivered first, and gives
 * whether they were.
 */
export type Work<Result> = Generator<"events" | undefined, Result, boolean>;

const SLICE_MS = 8;
/** A walk that ends within this time is not worth starting its command again. */
const INLINE_MS = 2;

export function atOnce<Result>(work: Work<Result>): Result {
  for (;;) {
    const step = work.next(false);
    if (step.done) return step.value;
  }
}

export async function inSlices<Result>(work: Work<Result>): Promise<Result> {
  for (let started = performance.now(); ; ) {
    const step = work.next(true);
    if (step.done) return step.value;
    if (!step.value && performance.now() - started < SLICE_MS) continue;
    await setImmediate();
    // Only two turns of the loop are sure to hold a poll for events.
    if (step.value) await setImmediate();
    started = performance.now();
  }
}

class Unfinished extends Error {
  key: string;
  work: Work<unknown>;
  constructor(key: string, work: Work<unknown>) {
    super(key);
    this.key = key;
    this.work = work;
  }
}

/** Set only while a function runs under `restarting`, which nothing can interrupt. */
let attempt: { results: Map<string, unknown>; asked: number } | undefined;

/** Runs a function that cannot pause. When it meets long work, that is done in slices and the function starts again. */
export function* restarting<Result>(run: () => Result): Work<Result> {
  const results = new Map<string, unknown>();
  for (;;) {
    let unfinished: Unfinished;
    try {
      attempt = { results, asked: 0 };
      return run();
    } catch (error) {
      if (!(error instanceof Unfinished)) throw error;
      unfinished = error;
    } finally {
      attempt = undefined;
    }
    results.set(unfinished.key, yield* unfinished.work);
  }
}

/** The result of some work, for a function that may be under `restarting`. `subject` tells it from other work. */
export function resultOf<Result>(subject: unknown, work: Work<Result>): Result {
  if (!attempt) return atOnce(work);
  const { results } = attempt;
  const key = JSON.stringify([attempt.asked++, subject]);
  for (const started = performance.now(); !results.has(key); ) {
    if (performance.now() - started > INLINE_MS) throw new Unfinished(key, work);
    const step = work.next(false);
    if (step.done) results.set(key, step.value);
  }
  return results.get(key) as Result;
}

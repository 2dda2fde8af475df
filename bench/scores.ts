import type { Contender } from "./contenders.ts";
import { figure } from "./report/markdown.ts";
import { type Measured, median } from "./trials.ts";

/** One contender's values for one measure, where less is better. */
export interface Score {
  contender: Contender;
  values: number[];
  median: number;
}

export function scoresOf<Result>(measured: Measured<Contender, Result>[], pick: (result: Result) => number): Score[] {
  return measured.map(({ subject, results }) => {
    const values = results.map(pick);
    return { contender: subject, values, median: median(values) };
  });
}

/** The lowest median among the contenders that match. */
export function best(scores: Score[], matches: (contender: Contender) => boolean): number {
  const medians = scores.filter(({ contender }) => matches(contender)).map((score) => score.median);
  if (medians.length === 0) throw new Error("No contender was measured for this mark.");
  return Math.min(...medians);
}

export function lossesTo(scores: Score[], ours: number, unit: string): string[] {
  return scores
    .filter(({ contender, median }) => contender.maker !== "pi-kin" && contender.extensions.length > 0 && median < ours)
    .map(({ contender, median }) => `${contender.label}: ${figure(median)} ${unit} against our ${figure(ours)}.`);
}

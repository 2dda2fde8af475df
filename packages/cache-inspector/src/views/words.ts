import { printable } from "@pi-kin/prompt-sections/text";
import type { Break, Ledger, Row } from "../ledger.ts";
import { commonLength } from "../requests/compare.ts";

export function count(value: number, noun?: string): string {
  // Not toLocaleString, whose first call loads locale data for several milliseconds.
  const digits = `${value}`.replace(/\B(?=(\d{3})+$)/g, ",");
  return noun ? `${digits} ${noun}${value === 1 ? "" : "s"}` : digits;
}

/** Rounded down, so that 100% means all. */
export function percent(part: number, whole: number): string {
  return whole > 0 ? `${Math.floor((100 * part) / whole)}%` : "-";
}

export function sender(row: Row): string {
  return oneLine(row.child ?? "main");
}

export function oneLine(text: string): string {
  return printable(text.replaceAll("\n", "↵").replaceAll("\r", "␍").replaceAll("\t", "⇥").replaceAll("\x1b", "␛"));
}

export function summary({ totals, reporting, rows }: Ledger): string {
  if (totals.requests === 0) return "No requests yet.";
  const cached = `${percent(totals.cachedTokens, totals.promptTokens)} of ${count(totals.promptTokens, "token")} cached`;
  const breaks = `${count(totals.breaks, "break")} (${totals.unexpectedBreaks} unexpected) cost ${count(totals.lostTokens, "token")}`;
  return [
    `${count(totals.requests, "request")}, ${reporting.size > 0 ? cached : "no cache reads reported"}.`,
    `${totals.breaks > 0 ? breaks : "No breaks"}.`,
    ...(rows.length < totals.requests ? [`The last ${count(rows.length)} are shown.`] : []),
  ].join(" ");
}

/** What a request had in common with the one before it, beside what the provider reported. */
export function sharing(row: Row): string {
  const shares = `Shares ${count(row.sharedCharacters)} of its ${count(row.characters, "character")} with request ${row.comparedWith}.`;
  const read = `The provider read ${count(row.cachedTokens)} of ${count(row.promptTokens, "token")} from its cache.`;
  return `${row.comparedWith ? shares : "There was no request to compare it with."} ${row.failed ? "It failed or was stopped." : read}`;
}

export function verdict({ expected, where, estimated, tokens }: Break): string {
  const cost = `${estimated ? "about " : ""}${count(tokens, "token")}`;
  return `${expected ? "Expected break" : "Break"} in ${oneLine(where)}, costing ${cost}`;
}

export interface Side {
  label: "before" | "after";
  same: string;
  changed: string;
  rest: string;
}

/** Cuts a break's excerpts around what changed. There are none when the bytes were the same. */
export function sides({ before, after }: Break): Side[] {
  if (before === after) return [];
  const start = commonLength(before, after);
  const [was, is] = [[...before.slice(start)], [...after.slice(start)]];
  const [removed, added] = changedLengths(was, is);
  const side = (label: Side["label"], characters: string[], length: number): Side => ({
    label,
    same: oneLine(before.slice(0, start)),
    changed: oneLine(characters.slice(0, length).join("")),
    rest: oneLine(characters.slice(length).join("")),
  });
  return [side("before", was, removed), side("after", is, added)];
}

/** The least to skip in each text until they agree again, for long enough that it is no accident. */
function changedLengths(was: string[], is: string[]): [number, number] {
  const run = 12;
  for (let skipped = 1; skipped <= was.length + is.length; skipped++) {
    for (let removed = 0; removed <= Math.min(skipped, was.length - run); removed++) {
      const added = skipped - removed;
      if (was.slice(removed, removed + run).every((character, at) => character === is[added + at]))
        return [removed, added];
    }
  }
  return [was.length, is.length];
}

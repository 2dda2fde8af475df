import type { RequestPart } from "@pi-kin/prompt-sections/prefix";

/** How far an excerpt reaches to each side of a difference. */
const REACH = 80;

export interface Difference {
  /** The first part that differs, and the first character in it that does. */
  index: number;
  offset: number;
}

export interface Comparison {
  /** The later request. Its unchanged parts are the earlier one's own, so a family holds one copy of them. */
  parts: RequestPart[];
  /** In characters. */
  shared: number;
  earlierLength: number;
  laterLength: number;
  /** Absent when the later request starts with all of the earlier one. */
  difference?: Difference;
}

export function compare(earlier: RequestPart[], later: RequestPart[]): Comparison {
  const parts = later.map((part, index) => (earlier[index]?.text === part.text ? earlier[index] : part));
  const lengths = { earlierLength: lengthOf(earlier), laterLength: lengthOf(parts) };
  const index = earlier.findIndex((part, at) => part !== parts[at]);
  if (index < 0) return { parts, shared: lengths.earlierLength, ...lengths };
  const offset = commonLength(earlier[index]?.text ?? "", parts[index]?.text ?? "");
  return { parts, shared: lengthOf(earlier.slice(0, index)) + offset, ...lengths, difference: { index, offset } };
}

function lengthOf(parts: RequestPart[]): number {
  return parts.reduce((sum, part) => sum + part.text.length, 0);
}

/** How many leading characters two texts share. It never ends inside a character. */
export function commonLength(a: string, b: string): number {
  let length = 0;
  for (const step of [1024, 1]) {
    const same = (): boolean => a.slice(length, length + step) === b.slice(length, length + step);
    while (length + step <= a.length && same()) length += step;
  }
  return length > 0 && (a.codePointAt(length - 1) ?? 0) > 0xffff ? length - 1 : length;
}

/** The text around a difference, across the parts' edges. */
export function excerpt(parts: RequestPart[], { index, offset }: Difference): string {
  const text = parts[index]?.text ?? "";
  let left = text.slice(Math.max(0, offset - REACH), offset);
  let right = text.slice(offset, offset + REACH);
  for (let at = index - 1; at >= 0 && left.length < REACH; at--) left = parts[at]?.text.slice(-REACH) + left;
  for (let at = index + 1; at < parts.length && right.length < REACH; at++) right += parts[at]?.text.slice(0, REACH);
  return left.slice(-REACH) + right.slice(0, REACH);
}

/** A well-formed copy. A slice of a string would keep the whole request alive for as long as its row. */
export function detached(text: string): string {
  return Buffer.from(text).toString();
}

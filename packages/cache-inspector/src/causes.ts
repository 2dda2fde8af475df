import type { RequestPart } from "@pi-kin/prompt-sections/prefix";
import type { Break, Reported } from "./ledger.ts";
import { type Comparison, commonLength, type Difference, detached, excerpt } from "./requests/compare.ts";
import type { Exchange } from "./requests/exchange.ts";
import { isMessage, isReply, sectionsOf } from "./requests/layout.ts";

/** Providers cache in blocks, so a smaller shortfall is rounding. Pi draws the same line. */
export const NOISE_TOKENS = 1024;

const CAUSES = {
  model: { expected: true, words: "The model was switched, and each model has its own cache." },
  thinking: { expected: true, words: "The thinking level changed, and this provider's cache depends on it." },
  compaction: { expected: true, words: "Compaction replaced the history with a summary." },
  branch: { expected: true, words: "The session moved to another branch of its history." },
  session: { expected: true, words: "Another session was opened." },
  reload: { expected: true, words: "A reload changed the tools or the system prompt." },
  child: { expected: true, words: "This child has its own tools or system prompt." },
  expired: { expected: true, words: "The bytes were the same, but the cache had expired." },
  evicted: {
    expected: false,
    words:
      "The bytes were the same, but the cache had expired or been replaced. The server may also have rewritten the prompt, as may an extension that loads after this one.",
  },
  "tool-added": { expected: false, words: "A tool was added." },
  "tool-removed": { expected: false, words: "A tool was removed." },
  "tool-order": { expected: false, words: "The tools changed their order." },
  "tool-changed": { expected: false, words: "A tool's declaration changed." },
  timestamp: { expected: false, words: "A timestamp changed." },
  identifier: { expected: false, words: "A random identifier changed." },
  "system-changed": { expected: false, words: "The system prompt changed." },
  "history-edited": { expected: false, words: "The history was edited: an earlier message changed or was removed." },
  "field-changed": { expected: false, words: "A field of the request changed." },
} as const;

export type Cause = keyof typeof CAUSES;
export type Occasion = Extract<Cause, "compaction" | "branch" | "session" | "reload">;

/** Text that differs each time it is made. */
const VOLATILE: [Cause, RegExp][] = [
  ["identifier", /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b(?=\d*[a-f])[\da-f]{16,}\b/gi],
  ["timestamp", /\d{4}[-/]\d\d[-/]\d\d(?:[T ][\d:.]+)?|\b\d\d?\/\d\d?\/\d{4}|\b\d\d?:\d\d(?::\d\d(?:\.\d+)?)?\b/g],
  ["timestamp", /\b[12]\d{9}(?:\d{3})?\b/g],
  [
    "timestamp",
    /(?:\b\w+,? )?(?:\d\d? )?\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]* (?:\d\d?,? )?\d{4}/g,
  ],
];

export interface Evidence {
  earlier: Exchange;
  later: Exchange;
  comparison: Comparison;
  occasion?: Occasion;
  /** Set when `later` is a child's first request and `earlier` is its parent's. */
  spawn?: { sharesHead: boolean };
  reported?: Reported;
}

type Finding = Pick<Break, "cause" | "where" | "before" | "after" | "tokens">;

/** Says whether a request lost what the one before it had cached, and why. */
export function diagnose(evidence: Evidence): Break | undefined {
  const finding = modelSwitch(evidence) ?? changedText(evidence) ?? sameTextMissed(evidence);
  if (!finding) return undefined;
  const { where, cause, tokens, before, after } = finding;
  return {
    where: detached(where.slice(0, 200)),
    cause,
    explanation: CAUSES[cause].words,
    expected: CAUSES[cause].expected,
    tokens: Math.max(0, Math.round(tokens)),
    estimated: !evidence.reported,
    before: detached(before),
    after: detached(after),
  };
}

function modelSwitch(evidence: Evidence): Finding | undefined {
  const { earlier, later } = evidence;
  if (earlier.model === later.model) return undefined;
  return { cause: "model", where: "model", before: earlier.model, after: later.model, tokens: lost(evidence, 0) };
}

function changedText(evidence: Evidence): Finding | undefined {
  const { earlier, later, comparison, occasion, spawn } = evidence;
  const { difference } = comparison;
  if (!difference) return undefined;
  const inHistory = isMessage(earlier.parts[difference.index]) && !isHead(later.parts[difference.index]);
  // A child parts from its parent at its brief, which follows every reply that it inherited.
  if (spawn && inHistory && !later.parts.slice(difference.index).some(isReply)) return undefined;
  const [before, after] = [excerpt(earlier.parts, difference), excerpt(later.parts, difference)];
  const { where, cause } = locate(earlier.parts, later.parts, difference);
  const volatile = volatileCause(before, after);
  const byDesign = occasion === "reload" && (inHistory || volatile) ? undefined : occasion;
  const ownHead = spawn && !spawn.sharesHead ? "child" : undefined;
  const thinking = cause === "field-changed" && earlier.thinking !== later.thinking ? "thinking" : undefined;
  const tokens = lost(evidence, comparison.shared);
  return { cause: byDesign ?? ownHead ?? thinking ?? volatile ?? cause, where, before, after, tokens };
}

function sameTextMissed({ earlier, later, comparison, reported }: Evidence): Finding | undefined {
  if (!reported || later.promptTokens === 0) return undefined;
  // A request below the provider's minimum size was never stored.
  if (reported === "writes" && earlier.cachedTokens + earlier.writtenTokens === 0) return undefined;
  const reusable = Math.min(later.promptTokens, (earlier.promptTokens * comparison.shared) / comparison.earlierLength);
  const tokens = reusable - later.cachedTokens;
  // The tokens in a part of a request are only estimated from its length, so more of them must be missing.
  if (!(tokens > Math.max(NOISE_TOKENS, reusable * (comparison.difference ? 0.5 : 0.1)))) return undefined;
  if (earlier.thinking !== later.thinking) {
    const [before = "", after = ""] = [earlier.thinking, later.thinking];
    return { cause: "thinking", where: "thinking level", before, after, tokens };
  }
  const cause = later.sentAt - earlier.sentAt > earlier.lifetimeMs ? "expired" : "evicted";
  return { cause, where: "the provider's cache", before: "", after: "", tokens };
}

/** The tokens that could have been read from the cache and were not, when `kept` characters stayed the same. */
function lost({ earlier, later, comparison, reported }: Evidence, kept: number): number {
  if (reported && earlier.promptTokens > 0) {
    return Math.min(earlier.promptTokens, later.promptTokens) - later.cachedTokens;
  }
  const perCharacter = later.promptTokens / comparison.laterLength || 1 / 4;
  return (Math.min(comparison.earlierLength, comparison.laterLength) - kept) * perCharacter;
}

function isHead(part: RequestPart | undefined): boolean {
  return part !== undefined && !isMessage(part);
}

function locate(earlier: RequestPart[], later: RequestPart[], at: Difference): Pick<Break, "where" | "cause"> {
  const [was, is] = [earlier[at.index], later[at.index]];
  if (was?.where.startsWith("tool ") || is?.where.startsWith("tool ")) {
    const onlyIn = (parts: RequestPart[], others: RequestPart[]): string | undefined =>
      parts.find(({ where }) => where.startsWith("tool ") && !others.some((other) => other.where === where))?.where;
    const [added, removed] = [onlyIn(later, earlier), onlyIn(earlier, later)];
    if (was?.where === is?.where) return { where: `${was?.where}`, cause: "tool-changed" };
    if (added) return { where: added, cause: "tool-added" };
    return removed ? { where: removed, cause: "tool-removed" } : { where: `${was?.where}`, cause: "tool-order" };
  }
  if (was?.where === "system") return { where: placeIn(was.text, is?.text ?? "", at.offset), cause: "system-changed" };
  const field = [was, is].find(isHead);
  return field ? { where: field.where, cause: "field-changed" } : { where: `${was?.where}`, cause: "history-edited" };
}

/** Names the section of the system text that came, went or changed at `offset`. */
function placeIn(before: string, after: string, offset: number): string {
  const [was, is] = [sectionsOf(before), sectionsOf(after)];
  // A section begins with the blank line before its tag.
  const [old, now] = [was, is].map((list) => list.find(({ start, end }) => start - 2 <= offset && offset < end));
  const section = now && !was.some(({ name }) => name === now.name) ? now : (old ?? now);
  return section ? `system prompt, section ${section.name}` : "system prompt";
}

function volatileCause(before: string, after: string): Cause | undefined {
  const at = commonLength(before, after);
  const covers = (text: string, pattern: RegExp): boolean =>
    [...text.matchAll(pattern)].some((match) => match.index <= at && at < match.index + match[0].length);
  return VOLATILE.find(([, pattern]) => covers(before, pattern) && covers(after, pattern))?.[0];
}

import { CAUSES } from "../causes.ts";
import type { Break } from "../data.ts";
import { costOf } from "../provider.ts";
import { changedText } from "./changed-text.ts";
import { type Evidence, type Finding, lostTokens } from "./evidence.ts";
import { sameTextMissed } from "./same-text.ts";

/** Says whether a request lost what the one before it had cached, why, and at what cost. */
export function diagnose(evidence: Evidence): Break | undefined {
  const finding = modelSwitch(evidence) ?? changedText(evidence) ?? sameTextMissed(evidence);
  if (!finding) return undefined;
  const { later, facts } = evidence;
  const { cause, extension } = finding;
  const { expected, explanation, advice } = { ...CAUSES[cause], ...finding };
  const tokens = Math.max(0, Math.round(finding.tokens));
  const { cost, seconds } = costOf(tokens, later.prices, facts);
  return {
    where: detached(finding.where.slice(0, 200)),
    cause,
    explanation,
    advice,
    extension,
    expected,
    tokens,
    estimated: !facts.reported,
    cost,
    seconds,
    before: detached(finding.before),
    after: detached(finding.after),
  };
}

function modelSwitch(evidence: Evidence): Finding | undefined {
  const { earlier, later } = evidence;
  if (earlier.model === later.model) return undefined;
  return { cause: "model", where: "model", before: earlier.model, after: later.model, tokens: lostTokens(evidence, 0) };
}

/** A well-formed copy. A slice of a string would keep the whole request alive for as long as its row. */
function detached(text: string): string {
  return Buffer.from(text).toString();
}

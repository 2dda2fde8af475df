import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { warn } from "@pi-kin/prompt-sections";
import { NOISE_TOKENS } from "../causes.ts";
import type { Family } from "../family.ts";
import type { Ledger, Row } from "../ledger.ts";
import { count, percent, sender, verdict } from "./words.ts";

/** Shows how much of all requests was cached. Where no provider says, it shows how much of the last one was unchanged. */
export function showFooter({ rows, reporting, totals }: Ledger, ctx: ExtensionContext): void {
  const row = rows.at(-1);
  if (!row || !ctx.hasUI) return;
  const figure =
    reporting.size > 0
      ? `cache ${percent(totals.cachedTokens, totals.promptTokens)}`
      : `prefix ${percent(row.sharedCharacters, row.characters)}`;
  const text = totals.unexpectedBreaks > 0 ? `${figure} · ${count(totals.unexpectedBreaks, "break")}` : figure;
  ctx.ui.setStatus("cache", ctx.mode === "tui" ? ctx.ui.theme.fg("dim", text) : text);
}

/** Updates the footer. A costly, unexpected break gets a notice, once for each cause: most recur with every prompt. */
export function announce({ ledger, announced }: Family, row: Row, ctx: ExtensionContext): void {
  showFooter(ledger, ctx);
  const found = row.break;
  if (!found || found.expected || found.tokens <= NOISE_TOKENS || announced.has(found.cause)) return;
  announced.add(found.cause);
  const whose = row.child === undefined ? "" : ` of ${sender(row)}`;
  const more = ctx.hasUI ? "See /cache." : "For details, use --cache-report FILE.";
  warn(ctx, `Prompt cache${whose}: ${verdict(found).replace("Break", "a break")}. ${found.explanation} ${more}`);
}

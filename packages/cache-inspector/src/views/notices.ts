// What the user sees without asking: the footer, a notice of a break, and the price of a switch.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { warn } from "@pi-kin/prompt-sections";
import { NOISE_TOKENS } from "../causes.ts";
import type { Ledger, Row } from "../data.ts";
import type { Forecast } from "../forecast.ts";
import type { SessionGroup } from "../group.ts";
import { hasCacheFigures, totals } from "../ledger.ts";
import { amount, count, culprit, oneLine, percent, sender, verdict } from "./words.ts";

/** Shows how much of all requests was cached. Where no provider says, it shows how much of the last one was unchanged. */
export function showFooter(ledger: Ledger, ctx: ExtensionContext): void {
  const row = ledger.rows.at(-1);
  if (!row || !ctx.hasUI) return;
  const { cachedTokens, promptTokens, unexpectedBreaks } = totals(ledger).all;
  const figure = hasCacheFigures(ledger)
    ? `cache ${percent(cachedTokens, promptTokens)}`
    : `prefix ${percent(row.sharedCharacters, row.characters)}`;
  const text = unexpectedBreaks > 0 ? `${figure} · ${count(unexpectedBreaks, "break")}` : figure;
  // Pi's footer puts only one space between extensions' items.
  ctx.ui.setStatus("cache", ctx.mode === "tui" ? ctx.ui.theme.fg("dim", `[${text}]`) : text);
}

/** Updates the footer. A costly, unexpected break gets a notice, once for each cause and extension: most recur. */
export function announce({ ledger, announced, mainContext: ctx }: SessionGroup, row: Row): void {
  if (!ctx) return;
  showFooter(ledger, ctx);
  const found = row.break;
  if (!found || found.expected || found.tokens <= NOISE_TOKENS) return;
  const key = `${found.cause} ${found.extension}`;
  if (announced.has(key)) return;
  announced.add(key);
  const whose = row.child === undefined ? "" : ` of ${sender(row)}`;
  const more = ctx.hasUI ? "See /cache." : "For details, use --cache-report FILE.";
  const headline = `Prompt cache${whose}: ${verdict(found).replace("Break", "a break")}.`;
  warn(ctx, [headline, found.explanation, ...culprit(found), found.advice, more].join(" "));
}

/** In the terminal it is one line that follows the user's choice, since a key steps through models and levels. */
export function showForecast(group: SessionGroup, loss: Forecast | undefined): void {
  const { mainContext: ctx, announced, ledger } = group;
  const text = loss && forecastText(loss);
  if (ctx?.mode === "tui") ctx.ui.setWidget("cache", text ? [ctx.ui.theme.fg("warning", text)] : undefined);
  else if (ctx && text && !announced.has(`${ledger.requests} ${text}`)) {
    // A switch of the model can change the level too, and so be announced twice.
    announced.add(`${ledger.requests} ${text}`);
    warn(ctx, text);
  }
}

function forecastText(loss: Forecast): string {
  const [from, to] = [oneLine(loss.from), oneLine(loss.to)];
  const what =
    loss.cause === "model"
      ? `switching to ${to} will cost about ${amount(loss)}`
      : `switching to thinking level ${to} may cost up to ${amount(loss)}`;
  return `Prompt cache: ${what} on the next request. Go back to ${from} to keep the cache.`;
}

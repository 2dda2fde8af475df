// Loaded on first use.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Ledger } from "../ledger.ts";
import { createScreen, plainText } from "./screen.ts";

export { reportPath, writeReport } from "./report.ts";

export async function showLedger(ledger: Ledger, ctx: ExtensionContext): Promise<void> {
  if (ctx.mode === "tui" && ledger.rows.length > 0) {
    await ctx.ui.custom<void>((tui, theme, keys, close) => createScreen(ledger, { tui, theme, keys, close }));
  } else if (ctx.hasUI) ctx.ui.notify(plainText(ledger), "info");
  else process.stderr.write(`${plainText(ledger)}\n`);
}

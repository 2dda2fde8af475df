import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { ask, isSupportedPi, warn } from "@pi-kin/prompt-sections";
import { joinFamily, leaveFamily, openFamily, type Seat } from "./family.ts";
import { record } from "./ledger.ts";
import { exchangeOf, type Sent } from "./requests/exchange.ts";
import { announce, showFooter } from "./views/footer.ts";

const FLAG = "cache-report";

export default function cacheInspector(pi: ExtensionAPI): void {
  if (!isSupportedPi()) return;
  let seat: Seat | undefined;
  let sent: Sent | undefined;
  let views: Promise<typeof import("./views/index.ts")> | undefined;
  const loadViews = () => (views ??= import("./views/index.ts"));

  pi.registerFlag(FLAG, { type: "string", description: "Write a cache report at exit, to a .json or .html file" });
  pi.registerCommand("cache", {
    description: "Show what each request read from the prompt cache, and what broke it",
    handler: async (_args, ctx) => seat && (await loadViews()).showLedger(seat.family.ledger, ctx),
  });

  pi.on("session_start", async ({ reason }, ctx) => {
    const identity = await ask(pi.events, "identity", null);
    if (identity.status === "failed") return warn(ctx, identity.problem);
    if (identity.status === "answered") {
      seat = joinFamily(ctx.sessionManager, identity.value);
      return;
    }
    seat = openFamily(ctx.sessionManager.getSessionId(), reason, (family, row) => announce(family, row, ctx));
    showFooter(seat.family.ledger, ctx);
    const file = pi.getFlag(FLAG);
    if (file !== undefined && reason === "startup") seat.family.reportFile = (await loadViews()).reportPath(file, ctx);
  });

  // The payload is read once its answer is in. So no request waits for us, and later handlers' edits to it are seen.
  pi.on("before_provider_request", ({ payload }, ctx) => {
    sent = { payload, at: Date.now(), model: ctx.model };
  });
  pi.on("message_end", ({ message }) => {
    if (message.role !== "assistant" || !seat || !sent) return;
    const exchange = exchangeOf(sent, message);
    sent = undefined;
    const row = record(seat.family.ledger, seat.thread, exchange);
    seat.family.onRow?.(seat.family, row);
  });
  // Pi's cache warmer sends payloads too, and their answers never come here.
  pi.on("turn_start", () => {
    sent = undefined;
  });

  pi.on("session_compact", () => {
    if (seat) seat.thread.occasion = "compaction";
  });
  pi.on("session_tree", () => {
    if (seat) seat.thread.occasion = "branch";
  });

  pi.on("session_shutdown", async ({ reason }) => {
    if (!seat) return;
    const { family, thread } = seat;
    leaveFamily(seat, reason);
    seat = undefined;
    if (reason !== "quit" || thread.child || !family.reportFile) return;
    (await loadViews()).writeReport(family.ledger, family.reportFile);
  });
}

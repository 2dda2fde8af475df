import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Parent } from "../pi/parent.ts";
import { interceptRequests } from "../pi/private.ts";
import type { RunManager } from "../runs/manager.ts";
import type { Settings } from "../settings.ts";
import { ledgerLines } from "../storage/ledger.ts";
import { describe } from "./describe.ts";
import { endFirstReleaseRuns, handOn, takeOver } from "./reload.ts";

/** A session that can delegate, and its runs. */
export interface Host {
  parent: Parent;
  /** Set from the first run on. */
  manager?: RunManager;
}

/** Follows the session's life. `reopen` is called only for a session that has had runs. */
export function joinSession(
  pi: ExtensionAPI,
  packageDir: string,
  reopen: (host: Host) => Promise<unknown>,
): () => Host {
  const leaving = new AbortController();
  let last: ReturnType<Parent["lastRequest"]>;
  let host: Host;
  let settings: Settings | undefined;

  interceptRequests(pi, async (transcript, next) => {
    last = { transcript: transcript.filter(({ role }) => role === "system"), sent: await next(transcript) };
    settings = undefined;
    await host.manager?.activity.beforeRequest(host.parent);
    return last.sent;
  });

  pi.on("session_start", async (_event, ctx) => {
    if (host) return;
    const described = describe(pi, ctx, packageDir, leaving.signal);
    const parent = { ...described, lastRequest: () => last, settings: () => (settings ??= described.settings()) };
    parent.settings();
    host = { parent, manager: takeOver(parent.sessionId) };
    await endFirstReleaseRuns(parent);
    if (host.manager || ledgerLines(ctx.sessionManager.getEntries(), parent.sessionId).length > 0) await reopen(host);
  });
  pi.on("agent_before_settle", ({ outcome }) =>
    outcome === "completed" ? host.manager?.activity.beforeSettle(host.parent) : undefined,
  );
  pi.on("agent_settled", ({ aborted }) => host.manager?.activity.afterSettle(aborted));
  pi.on("session_shutdown", async ({ reason }) => {
    if (reason !== "reload") await host?.manager?.close();
    else if (host?.manager) handOn(host.manager);
    leaving.abort();
  });
  return () => host;
}

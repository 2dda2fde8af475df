import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Channel } from "../data/protocol.ts";

/**
 * Leaves Pi to keep a working child's cache warm, by the same rules as its parent's, and reports what that cost. An
 * idle child may never be resumed, so it is not warmed.
 */
export function keepWarm(pi: ExtensionAPI, channel: Channel): void {
  /** How many of the session's entries were there at the first refresh, or have been looked at since. */
  let seen: number | undefined;

  pi.on("cache_warming_decision", (_event, ctx) => {
    if (ctx.isIdle()) return { action: "stop" };
    seen ??= ctx.sessionManager.getEntries().length;
    return undefined;
  });

  // Pi writes a refresh's usage into the session, and tells no extension.
  const reportRefreshes = (_event: unknown, ctx: ExtensionContext): void => {
    if (seen === undefined) return;
    const entries = ctx.sessionManager.getEntries();
    for (const entry of entries.slice(seen))
      if (entry.type === "usage" && entry.kind === "cache_warm") channel.report({ type: "usage", usage: entry.usage });
    seen = entries.length;
  };
  pi.on("tool_execution_end", reportRefreshes);
  pi.on("agent_end", reportRefreshes);
}

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Spec } from "../data/spec.ts";
import { routeAs } from "../pi/private.ts";

/** APIs for which a session id is only a routing hint. Others keep a thread or a socket under it. */
const STATELESS = ["openai-completions", "openai-responses", "azure-openai-responses", "mistral-conversations"];

/** Sends the child's requests to the machine that has its parent's cache, and keeps Pi from warming the child's. */
export function shareRouting(pi: ExtensionAPI, { sharesRouting, sessionId, identity }: Spec): void {
  pi.on("cache_warming_decision", () => ({ action: "stop" }));
  if (!sharesRouting) return;
  pi.on("session_start", (_event, ctx) => {
    if (STATELESS.includes(ctx.model?.api ?? "")) routeAs(pi, identity.parentSessionId);
  });
  pi.on("before_provider_request", ({ payload }) => {
    const body = payload as { prompt_cache_key?: string };
    return body.prompt_cache_key === sessionId ? { ...body, prompt_cache_key: identity.parentSessionId } : undefined;
  });
  pi.on("before_provider_headers", ({ headers }, { model }) => {
    const compat = model?.compat as
      | { sendSessionAffinityHeaders?: boolean; sessionAffinityFormat?: string }
      | undefined;
    if (model?.api !== "anthropic-messages") return;
    const openRouter = (compat?.sessionAffinityFormat ?? model.provider) === "openrouter";
    if (!(compat?.sendSessionAffinityHeaders ?? openRouter)) return;
    headers[openRouter ? "x-session-id" : "x-session-affinity"] = identity.parentSessionId;
  });
}

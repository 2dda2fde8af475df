import { getCurrentTools } from "@earendil-works/pi-ai";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Spec } from "../data/spec.ts";
import { CHILD_TOOLS, isGranted, PARENT_TOOLS } from "../data/tools.ts";
import { refusals, toChild } from "../wording.ts";
import { strayFromWorktree } from "./worktree-paths.ts";

/** Makes the granted tools callable, and refuses every other call when it is made. */
export function limitTools(pi: ExtensionAPI, spec: Spec): void {
  let unregistered: string[] = [];
  pi.on("session_start", (_event, ctx) => {
    // A resumed child keeps the tools that it had loaded.
    const earlier = spec.origin ? [] : getCurrentTools(ctx.sessionManager.buildSessionProjection().messages);
    pi.setActiveTools([...spec.activeTools, ...earlier.map(({ name }) => name)]);
    const active = pi.getActiveTools();
    unregistered = spec.activeTools.filter((name) => !active.includes(name));
  });
  // In a process of its own, a child's MCP tools register after it has started.
  pi.on("before_agent_start", async () => {
    if (unregistered.length === 0) return;
    await Promise.allSettled(pi.getPendingNamespaces().map(({ ready }) => ready));
    pi.setActiveTools([...pi.getActiveTools(), ...unregistered.splice(0)]);
  });

  pi.on("tool_call", ({ toolName, input }) => {
    const reason = refusalOf(spec, toolName, input as Record<string, unknown>);
    return reason ? { block: true, reason } : undefined;
  });

  // The parent's head cannot gain the declarations that a search loads, so the result has their signatures.
  pi.on("tool_result", ({ toolName, details, content }) => {
    const loaded = (details as { loaded?: string[] } | undefined)?.loaded;
    if (toolName !== "tool_search" || spec.head.kind === "own" || !loaded?.length) return undefined;
    const tools = pi.getAllTools().filter(({ name }) => loaded.includes(name));
    return { content: [...content, { type: "text", text: toChild.loaded(tools) }] };
  });
}

function refusalOf(spec: Spec, tool: string, input: Record<string, unknown>): string | undefined {
  const target = tool === "call_tool" && isGranted(spec.grant, tool) ? `${input.name}` : tool;
  if (PARENT_TOOLS.includes(target)) return refusals.cannotDelegate;
  if (!isGranted(spec.grant, target)) {
    const granted = spec.grant.allow.filter((name) => isGranted(spec.grant, name) && !CHILD_TOOLS.includes(name));
    return refusals.notGranted(target, granted);
  }
  return spec.worktree && strayFromWorktree(spec.worktree, spec.cwd, spec.identity.ownFolders, input);
}

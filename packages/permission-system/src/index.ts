import { setTimeout } from "node:timers/promises";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { isSupportedPi, moveToolProse, warn } from "@pi-kin/prompt-sections";
import { nameCheck } from "./judge/files.ts";
import { rulingFor } from "./judge/verdict.ts";
import { MODE_NAMES } from "./policy/modes.ts";
import { hookToolCalls } from "./sandbox/pi-private.ts";
import { closeSandbox } from "./sandbox/state.ts";
import { hideInPrompt, hideTools, withoutDeniedMcp } from "./session/hiding.ts";
import { answerOtherPackages, callOf } from "./session/link.ts";
import { MODE_FLAG, noteSkills, openSession, type Session } from "./session/session.ts";
import { chosenMode, processState, removeShared } from "./session/shared-approvals.ts";
import { offerClaudeAllows } from "./views/claude-offer.ts";
import { showState } from "./views/status.ts";
import { explain, failed } from "./wording.ts";

const SANDBOX_CHECK_MS = 500;

let loading: Promise<typeof import("./session/later.ts")> | undefined;
const later = () => (loading ??= import("./session/later.ts"));

export default function permissionSystem(pi: ExtensionAPI): void {
  if (!isSupportedPi()) return;
  let opening: Promise<Session> | undefined;
  const sessionOf = (ctx: ExtensionContext): Promise<Session> => (opening ??= openSession(pi, ctx));
  /** The tools that the model has been told about. */
  const sent = new Set<string>();
  let hideInForcedPrompt: (() => void) | undefined;

  moveToolProse(pi);
  hookToolCalls();
  answerOtherPackages(pi, { url: import.meta.url, sessionOf, later });
  pi.registerFlag(MODE_FLAG, { type: "string", description: `Permission mode: ${MODE_NAMES.join(", ")}` });

  pi.on("session_start", async (_event, ctx) => {
    const session = await sessionOf(ctx).catch((error) => warn(ctx, `${error.message} Every tool call is blocked.`));
    if (!session) return;
    showState(session, ctx);
    offerClaudeAllows(session, ctx);
    if (ctx.hasUI && !session.identity && session.now().mode === "sandbox") {
      // After the start, so that the footer is true before the first command.
      const check = async () => (await later()).checkSandbox(session, ctx);
      setTimeout(SANDBOX_CHECK_MS, undefined, { ref: false })
        .then(check)
        .catch(() => undefined);
    }
    const sessionId = ctx.sessionManager.getSessionId();
    pi.events.emit("permissions:ready", { sessionId, adjudicatesLocally: !session.identity });
    if (!session.identity?.sharesHead) hideTools(pi, ctx, session.atStart, sent);
  });

  pi.on("before_agent_start", async ({ systemPromptOptions }, ctx) => {
    const session = await sessionOf(ctx).catch(() => undefined);
    if (!session) return;
    noteSkills(pi, session);
    showState(session, ctx);
    if (session.identity?.sharesHead) return;
    // Again, for tools that were registered after the start.
    hideInForcedPrompt = hideInPrompt(systemPromptOptions, hideTools(pi, ctx, session.atStart, sent), session.atStart);
  });

  pi.on("agent_start", () => hideInForcedPrompt?.());

  pi.on("context_with_system", async ({ messages }) => {
    const session = await opening?.catch(() => undefined);
    const kept = session && !session.identity?.sharesHead ? withoutDeniedMcp(pi, messages, session.atStart) : undefined;
    return kept && { messages: kept };
  });

  // Not `turn_end`, for whose handlers Pi rebuilds the whole history.
  pi.on("message_end", ({ message }) => {
    if (message.role !== "assistant") return;
    for (const name of pi.getActiveTools()) sent.add(name);
  });

  pi.on("tool_call", async ({ toolName, input }, ctx) => {
    try {
      const call = await callOf(pi, toolName, input);
      const result = await (await later()).guardCall(pi, call, await sessionOf(ctx), ctx);
      return result.action === "block" ? { block: true, reason: result.reason } : undefined;
    } catch (error) {
      return { block: true, reason: failed(error) };
    }
  });

  pi.on("tool_result", async ({ toolName, input, content }, ctx) => {
    if (toolName !== "grep") return undefined;
    const output = content.map((block) => (block.type === "text" ? block.text : "")).join("\n");
    const filter = async () => (await later()).withoutRestricted(output, input.path, (await sessionOf(ctx)).now());
    const text = await filter().catch(failed);
    // The details can hold a copy of the whole output.
    return text === undefined ? undefined : { content: [{ type: "text", text }], details: {} };
  });

  pi.on("input", async ({ text }, ctx) => {
    const skill = /^\/skill:(\S+)/.exec(text)?.[1];
    if (!skill) return undefined;
    const ruling = rulingFor(nameCheck("skill", skill), (await sessionOf(ctx)).now().policy);
    if (ruling.action !== "deny") return undefined;
    warn(ctx, `The skill ${skill} is denied by ${explain(ruling.by)}.`);
    return { action: "handled" };
  });

  pi.on("session_shutdown", async ({ reason }, ctx) => {
    const session = await opening?.catch(() => undefined);
    session?.closed.abort();
    if (reason !== "reload") await closeSandbox(ctx);
    if (!session || session.identity || reason === "reload") return;
    if (reason === "quit") removeShared(session.workspace.agentDir);
    else processState().handedOn = chosenMode(session.shared);
  });

  pi.registerCommand("permissions", {
    description: "Show the permission rules, set the mode, or revoke an approval",
    // A word that is complete gets no list, which would take the Enter.
    getArgumentCompletions: (start) =>
      [...MODE_NAMES, "mode", "revoke", "claude all", "claude restrict", "claude off"]
        .filter((word) => word.startsWith(start) && word !== start)
        .map((value) => ({ value, label: value })),
    handler: async (args, ctx) => (await later()).runPermissionsCommand(args, await sessionOf(ctx), ctx),
  });

  pi.registerShortcut("alt+m", {
    description: "Cycle the permission mode",
    handler: async (ctx) => (await later()).cycleMode(await sessionOf(ctx), ctx),
  });
}

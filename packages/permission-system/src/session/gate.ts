import { basename } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { warn } from "@pi-kin/prompt-sections";
import { type Call, judge } from "../judge/call.ts";
import type { Verdict } from "../judge/verdict.ts";
import { askUser } from "../views/dialog.ts";
import { headline } from "../views/preview.ts";
import { DISMISSED, declined, denied, explain, needsApproval } from "../wording.ts";
import { approvalFiles, projectFolder, saveApproval } from "./approvals.ts";
import { type Decision, logFile, mask, record } from "./log.ts";
import type { Session } from "./session.ts";
import { processState } from "./shared-approvals.ts";

const POLL_MS = 200;
const MAX_UNLOGGED = 100;

interface Outcome {
  outcome: Decision["outcome"];
  verdict: Verdict;
  /** For the model. Absent when the call may run. */
  blocked?: string;
}

/** Judges a call, asks if need be, and records the decision. Gives the reason if the call is blocked. */
export async function gate(call: Call, session: Session, ctx: ExtensionContext): Promise<string | undefined> {
  let result = await withoutAsking(call, session, ctx);
  if (result.outcome === "unanswered" && ctx.hasUI && (session.identity?.attended ?? true)) {
    const answered = await inTurn(session, ctx.signal, () => byAsking(call, session, ctx));
    result = answered ?? { ...result, blocked: DISMISSED };
  }
  const { outcome, verdict, blocked } = result;
  note(session, ctx, {
    tool: call.tool.name,
    call: mask(headline(call, session.atStart)),
    outcome,
    why: explain(verdict.findings[0].by),
  });
  return blocked;
}

async function withoutAsking(call: Call, session: Session, ctx: ExtensionContext): Promise<Outcome> {
  const context = session.now(ctx);
  const verdict = await judge(call, context);
  if (verdict.action === "allow") return { outcome: "allowed", verdict };
  if (verdict.action === "deny") return { outcome: "denied", verdict, blocked: denied(verdict, context.policy) };
  return { outcome: "unanswered", verdict, blocked: needsApproval(verdict, context.policy) };
}

/** Lets one question of a session and its children be open at a time. A run that is stopped leaves the queue at once, with no answer. */
function inTurn(
  session: Session,
  signal: AbortSignal | undefined,
  question: () => Promise<Outcome>,
): Promise<Outcome | undefined> {
  const { questions } = processState();
  const { folder } = session.shared;
  const turn = (questions.get(folder) ?? Promise.resolve()).then(() => (signal?.aborted ? undefined : question()));
  questions.set(
    folder,
    turn.catch(() => undefined),
  );
  return new Promise((resolve, reject) => {
    const leave = (): void => resolve(undefined);
    signal?.addEventListener("abort", leave, { once: true });
    turn.then(resolve, reject).finally(() => signal?.removeEventListener("abort", leave));
  });
}

async function byAsking(call: Call, session: Session, ctx: ExtensionContext): Promise<Outcome> {
  const settled = new AbortController();
  const watcher = watchForChange(
    session,
    ctx,
    async () => (await withoutAsking(call, session, ctx)).outcome !== "unanswered" && settled.abort(),
  );
  try {
    // An answer to an earlier question may have covered this one.
    const before = await withoutAsking(call, session, ctx);
    if (before.outcome !== "unanswered") return before;
    const { verdict } = before;
    const signal = AbortSignal.any([settled.signal, ...(ctx.signal ? [ctx.signal] : [])]);
    const answer = await askUser({ call, verdict, session, signal }, ctx);
    if (answer.kind === "no") return { outcome: "declined", verdict, blocked: declined(answer.reason) };
    // The policy or the mode may have changed while the question was open.
    const after = await withoutAsking(call, session, ctx);
    if (answer.kind === "none") return after.outcome === "unanswered" ? { ...after, blocked: DISMISSED } : after;
    if (after.outcome === "denied") return after;
    try {
      const folder = answer.scope === "project" ? projectFolder(session.workspace) : session.shared.folder;
      for (const approval of answer.approvals) saveApproval(folder, approval);
    } catch (error) {
      warn(ctx, `The approval could not be saved, so it counts once: ${(error as Error).message}`);
    }
    return { outcome: "approved", verdict };
  } finally {
    clearInterval(watcher);
  }
}

/** Calls back when the policy, the mode or the approvals change, whichever process changed them. */
function watchForChange(session: Session, ctx: ExtensionContext, changed: () => Promise<unknown>): NodeJS.Timeout {
  const look = (): unknown[] => {
    const { policy, mode } = session.now(ctx);
    return [policy, mode, [session.shared.folder, projectFolder(session.workspace)].flatMap(approvalFiles).join()];
  };
  let last = look();
  const timer = setInterval(async () => {
    try {
      const seen = look();
      const differs = seen.some((part, index) => part !== last[index]);
      last = seen;
      if (differs) await changed();
    } catch {
      clearInterval(timer); // The session is gone. The answer is judged again in any case.
    }
  }, POLL_MS);
  return timer.unref();
}

function note(
  session: Session,
  ctx: ExtensionContext,
  what: Pick<Decision, "tool" | "call" | "outcome" | "why">,
): void {
  const { shared, identity, workspace } = session;
  const decision: Decision = {
    version: 1,
    time: new Date().toISOString(),
    session: basename(shared.folder),
    agent: identity?.agent,
    ...what,
  };
  try {
    if (session.now(ctx).policy.log) {
      record(logFile(workspace.agentDir), decision);
      return;
    }
  } catch (error) {
    if (session.unlogged.length === 0) warn(ctx, `Decisions cannot be logged: ${(error as Error).message}`);
  }
  session.unlogged = [...session.unlogged.slice(-MAX_UNLOGGED), decision];
}

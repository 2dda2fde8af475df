import { basename } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { ask, warn } from "@pi-kin/prompt-sections";
import { type Call, judge } from "../judge/call.ts";
import type { Verdict } from "../judge/verdict.ts";
import { askUser } from "../views/dialog.ts";
import { headline } from "../views/preview.ts";
import { showState } from "../views/status.ts";
import { DISMISSED, declined, denied, explain, needsApproval } from "../wording.ts";
import { saveApproval } from "./approvals.ts";
import { type Decision, logFile, mask, record } from "./log.ts";
import type { Session } from "./session.ts";
import { inTurn, watchForChange } from "./waiting.ts";

const MAX_UNLOGGED = 100;

/** A verdict, and how the call is confined if it runs. */
export interface Judgement<Sandbox> {
  verdict: Verdict;
  sandbox?: Sandbox;
}

export type GateResult<Sandbox> = { action: "run"; sandbox?: Sandbox } | { action: "block"; reason: string };

export interface GateOptions<Sandbox> {
  /** Judges in place of the policy. It is called again whenever the policy, the mode or the approvals change. */
  decide?(): Promise<Judgement<Sandbox>>;
  /** Withdraws the question. By default, stopping the agent does. */
  signal?: AbortSignal;
  /** Who asks, where that is not this session's agent. */
  asker?: string;
}

interface Request<Sandbox> extends GateOptions<Sandbox> {
  call: Call;
  session: Session;
  ctx: ExtensionContext;
}

interface Outcome<Sandbox> extends Judgement<Sandbox> {
  outcome: Decision["outcome"];
  /** For the model. Absent when the call may run. */
  blocked?: string;
}

/** Judges a call, asks if need be, and records the decision. */
export async function gate<Sandbox>(
  given: Call,
  session: Session,
  ctx: ExtensionContext,
  options: GateOptions<Sandbox> = {},
): Promise<GateResult<Sandbox>> {
  const request = { ...options, call: await withResumedAgent(given, session), session, ctx };
  let result = await withoutAsking(request);
  if (result.outcome === "unanswered" && ctx.hasUI && (session.identity?.attended ?? true)) {
    const stopped = options.signal ?? ctx.signal;
    const signal = AbortSignal.any([session.closed.signal, ...(stopped ? [stopped] : [])]);
    result = (await inTurn(session, signal, () => byAsking(request, signal))) ?? { ...result, blocked: DISMISSED };
  }
  log(request, result);
  return result.blocked ? { action: "block", reason: result.blocked } : { action: "run", sandbox: result.sandbox };
}

/** A `resume` names a run, and the rules name agents. */
async function withResumedAgent(call: Call, { events }: Session): Promise<Call & { resumedAgent?: string }> {
  const { resume } = call.input;
  if (call.tool.name !== "subagent" || typeof resume !== "string" || !resume.trim()) return call;
  const agent = await ask(events, "run-agent", resume);
  if (agent.status === "failed") throw new Error(agent.problem);
  return agent.status === "answered" && agent.value !== null ? { ...call, resumedAgent: agent.value } : call;
}

async function withoutAsking<Sandbox>({ call, session, ctx, decide }: Request<Sandbox>): Promise<Outcome<Sandbox>> {
  const context = session.now();
  showState(session, ctx, context);
  const judged = (await decide?.()) ?? { verdict: await judge(call, context) };
  const { verdict } = judged;
  if (verdict.action === "allow") return { ...judged, outcome: "allowed" };
  if (verdict.action === "deny") return { ...judged, outcome: "denied", blocked: denied(verdict, context.policy) };
  return { ...judged, outcome: "unanswered", blocked: needsApproval(verdict, context.policy) };
}

async function byAsking<Sandbox>(request: Request<Sandbox>, stopped: AbortSignal): Promise<Outcome<Sandbox>> {
  const { call, session, ctx, asker } = request;
  const settled = new AbortController();
  const watcher = watchForChange(
    session,
    async () => (await withoutAsking(request)).outcome !== "unanswered" && settled.abort(),
  );
  try {
    // An answer to an earlier question may have covered this one.
    const before = await withoutAsking(request);
    if (before.outcome !== "unanswered") return before;
    const { verdict } = before;
    const signal = AbortSignal.any([settled.signal, stopped]);
    const answer = await askUser({ call, verdict, session, signal, asker }, ctx);
    if (answer.kind === "no") return { outcome: "declined", verdict, blocked: declined(answer.reason) };
    // The policy or the mode may have changed while the question was open.
    const after = await withoutAsking(request);
    if (answer.kind === "none") return after.outcome === "unanswered" ? { ...after, blocked: DISMISSED } : after;
    if (after.outcome === "denied") return after;
    try {
      if (answer.scope !== "once") for (const one of answer.approvals) saveApproval(session.folders[answer.scope], one);
    } catch (error) {
      warn(ctx, `The approval could not be saved, so it counts once: ${(error as Error).message}`);
    }
    return { outcome: "approved", verdict, sandbox: after.sandbox };
  } finally {
    clearInterval(watcher);
  }
}

function log({ call, session, ctx }: Request<unknown>, { outcome, verdict }: Outcome<unknown>): void {
  const { shared, identity, workspace } = session;
  const decision: Decision = {
    version: 1,
    time: new Date().toISOString(),
    session: basename(shared.folder),
    agent: identity?.agent,
    tool: call.tool.name,
    call: mask(headline(call, session.atStart)),
    outcome,
    why: explain(verdict.findings[0].by),
  };
  try {
    if (session.now().policy.log) {
      record(logFile(workspace.agentDir), decision);
      return;
    }
  } catch (error) {
    if (session.unlogged.length === 0) warn(ctx, `Decisions cannot be logged: ${(error as Error).message}`);
  }
  session.unlogged = [...session.unlogged.slice(-MAX_UNLOGGED), decision];
}

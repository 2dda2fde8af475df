import type { AgentBeforeSettleEvent, BoundaryResult } from "@earendil-works/pi-coding-agent";
import type { Parent } from "../parent/session.ts";
import { MAIL } from "../wording.ts";
import type { Carried, Mail } from "./ledger.ts";
import type { RunState } from "./state.ts";

/**
 * Holds mail until the parent can take it. It is never put in Pi's own queue, where Esc would drop it and where
 * `get_subagent_result` could not take it back.
 */
export class Outbox {
  private mail: Mail[] = [];
  private readonly stateOf: (id: string) => RunState | undefined;

  constructor(stateOf: (id: string) => RunState | undefined) {
    this.stateOf = stateOf;
  }

  get waiting(): boolean {
    return this.mail.length > 0;
  }

  post(mail: Mail): void {
    this.mail.push(mail);
  }

  /** Removes the mail that `wanted` picks. */
  take(wanted: (mail: Mail) => boolean): { texts: string[]; details: Carried } {
    const taken = this.mail.filter(wanted);
    this.mail = this.mail.filter((mail) => !wanted(mail));
    const ids = new Set(taken.map((mail) => mail.runId));
    const runs = [...ids].flatMap((id) => this.stateOf(id) ?? []).map((run) => ({ ...run, text: "", data: undefined }));
    return { texts: taken.map(({ text }) => text), details: { delivered: taken.map(({ key }) => key), runs } };
  }

  /** Gives all mail to an idle parent, as one message. */
  deliver({ pi, ctx }: Parent, wake: boolean): void {
    if (this.waiting && ctx.isIdle()) pi.sendMessage(this.message(), { triggerTurn: wake });
  }

  /** Gives all mail to a parent that was about to stop, and has it go on. */
  deliverAtSettle({ entries }: AgentBeforeSettleEvent): BoundaryResult | undefined {
    return this.waiting
      ? { entries: [...entries, { type: "custom_message", ...this.message() }], continue: true }
      : undefined;
  }

  private message(): { customType: string; content: string; display: true; details: Carried } {
    const { texts, details } = this.take(() => true);
    return { customType: MAIL, content: texts.join("\n\n"), display: true, details };
  }
}

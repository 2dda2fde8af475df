import type { Parent } from "../parent/session.ts";
import { MAIL } from "../wording.ts";
import type { Carried, Mail } from "./ledger.ts";
import type { RunState } from "./state.ts";

/**
 * Holds mail until the parent can take it. It does not wait in Pi's own queue, where Esc would drop it and where
 * `get_subagent_result` could not take it back.
 */
export class Outbox {
  private mail: (Mail & { quiet?: boolean })[] = [];
  private readonly stateOf: (id: string) => RunState | undefined;

  constructor(stateOf: (id: string) => RunState | undefined) {
    this.stateOf = stateOf;
  }

  get waiting(): boolean {
    return this.mail.length > 0;
  }

  has(key: string): boolean {
    return this.mail.some((mail) => mail.key === key);
  }

  post(mail: Mail): void {
    this.mail.push(mail);
  }

  /** This run's mail will not wake the parent. */
  hush(runId: string): void {
    this.mail = this.mail.map((mail) => (mail.runId === runId ? { ...mail, quiet: true } : mail));
  }

  /** Removes the mail that `wanted` picks. */
  take(wanted: (mail: Mail) => boolean): { texts: string[]; details: Carried } {
    const taken = this.mail.filter(wanted);
    this.mail = this.mail.filter((mail) => !wanted(mail));
    const ids = new Set(taken.map((mail) => mail.runId));
    const runs = [...ids].flatMap((id) => this.stateOf(id) ?? []).map((run) => ({ ...run, text: "", data: undefined }));
    return { texts: taken.map(({ text }) => text), details: { delivered: taken.map(({ key }) => key), runs } };
  }

  /** Gives all mail, as one message, to a parent that is idle or about to settle. */
  deliver({ pi }: Parent, wake: boolean): void {
    if (!this.waiting) return;
    const triggerTurn = wake && this.mail.some(({ quiet }) => !quiet);
    const { texts, details } = this.take(() => true);
    const message = { customType: MAIL, content: texts.join("\n\n"), display: true, details };
    pi.sendMessage(message, { triggerTurn, deliverAs: "followUp" });
  }
}

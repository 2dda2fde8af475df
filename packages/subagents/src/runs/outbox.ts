import type { RunState } from "../data/run.ts";
import { resultKey } from "../data/run.ts";
import type { PendingMessage } from "../storage/ledger.ts";
import { toParent } from "../wording.ts";

/**
 * Holds results and notes until the parent can take them. They do not wait in Pi's own queue, where Esc would drop
 * them and where `get_subagent_result` could not take them back.
 */
export class Outbox {
  private messages: PendingMessage[] = [];

  get pending(): readonly PendingMessage[] {
    return this.messages;
  }

  post(message: PendingMessage): void {
    if (!this.messages.some(({ key }) => key === message.key)) this.messages.push(message);
  }

  /** Removes the messages that `wanted` picks. */
  take(wanted: (message: PendingMessage) => boolean): PendingMessage[] {
    const taken = this.messages.filter(wanted);
    this.messages = this.messages.filter((message) => !wanted(message));
    return taken;
  }
}

export function resultMessage(run: RunState): PendingMessage {
  return { key: resultKey(run), runId: run.id, text: toParent.report(run) };
}

import { isPreparingPrompt } from "../host.ts";
import type { Parent } from "../parent/session.ts";
import { localServer } from "../resolve/lanes.ts";
import type { Changes } from "../waiting.ts";
import type { Outbox } from "./outbox.ts";
import { Queue } from "./queue.ts";

/** How long a result waits for others, so that those that finish together arrive together. */
const GATHER_MS = 200;

interface Paced {
  /** Undefined during `/reload`. */
  readonly parent: Parent | undefined;
  readonly liveCount: number;
  readonly outbox: Outbox;
  readonly changes: Changes;
}

/** Follows what the parent is doing, and so decides when it gets its mail and when its children get its server. */
export class Pacing {
  readonly queue = new Queue((server) => this.parentHolds(server));
  private readonly family: Paced;
  private toolWaits = 0;
  private settling = false;
  private stopped = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(family: Paced) {
    this.family = family;
  }

  /** Marks the parent as waiting in a tool call, which frees its server. */
  async waitingFor<T>(work: () => Promise<T>): Promise<T> {
    this.toolWaits++;
    this.queue.recheck();
    try {
      return await work();
    } finally {
      this.toolWaits--;
    }
  }

  async beforeRequest({ ctx }: Parent): Promise<void> {
    const server = this.family.liveCount > 0 && localServer(ctx.model?.baseUrl ?? "");
    if (server) await this.queue.parentTurn(server, ctx.signal);
  }

  /** With no UI, Pi exits when the parent settles, so there it waits for its children. */
  async beforeSettle(parent: Parent): Promise<void> {
    const { changes, outbox } = this.family;
    if (!parent.ctx.hasUI) {
      this.settling = true;
      this.queue.recheck();
      await changes.until(() => outbox.waiting || this.family.liveCount === 0);
      await changes.until(() => this.family.liveCount === 0, { ms: GATHER_MS });
      this.settling = false;
    }
    if (!this.stopped) outbox.deliver(parent, true);
  }

  afterSettle(parent: Parent, aborted: boolean): void {
    // After Esc the results are shown, but do not set the model going again.
    if (aborted) this.family.outbox.deliver(parent, false);
    this.queue.recheck();
  }

  /** Pi has no one event for becoming idle (after a run, a compaction or a move in the tree), so look again soon. */
  lookSoon(restart = false): void {
    if ((this.timer && !restart) || this.stopped) return;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.timer = undefined;
      const { parent, outbox, liveCount } = this.family;
      if (!parent) return;
      if (isIdle(parent)) outbox.deliver(parent, true);
      this.queue.recheck();
      if (outbox.waiting || liveCount > 0) this.lookSoon();
    }, GATHER_MS).unref();
  }

  stop(): void {
    this.stopped = true;
    clearTimeout(this.timer);
  }

  private parentHolds(server: string): boolean {
    const { parent, outbox } = this.family;
    if (!parent) return true;
    if (this.toolWaits > 0 || localServer(parent.ctx.model?.baseUrl ?? "") !== server) return false;
    return outbox.waiting || !(this.settling || isIdle(parent));
  }
}

/** Pi counts as idle while `input` handlers work on a prompt, and drops that prompt if a run starts meanwhile. */
function isIdle({ ctx, session }: Parent): boolean {
  return ctx.isIdle() && !isPreparingPrompt(session);
}

import type { Parent } from "../pi/parent.ts";
import { isPreparingPrompt } from "../pi/private.ts";
import { localServer } from "../queue/pools.ts";
import { Queue } from "../queue/queue.ts";
import type { PendingMessage } from "../storage/ledger.ts";
import type { Changes } from "../waiting.ts";

/** How long a result waits for others, so that those that finish together arrive together. */
const GATHER_MS = 200;

/** What this class needs of the manager. */
interface Runs {
  /** Undefined during `/reload`. */
  readonly parent: Parent | undefined;
  readonly liveCount: number;
  readonly pending: readonly PendingMessage[];
  until: Changes["until"];
  deliver(options?: { suppressWake?: boolean }): void;
}

/** Follows what the parent is doing, and so decides when it gets results and when its children may use its server. */
export class ParentActivity {
  readonly queue = new Queue((server) => this.parentHolds(server));
  private readonly runs: Runs;
  private toolWaits = 0;
  private settling = false;
  private stopped = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(runs: Runs) {
    this.runs = runs;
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
    const server = this.runs.liveCount > 0 && localServer(ctx.model?.baseUrl ?? "");
    if (server) await this.queue.parentTurn(server, ctx.signal);
  }

  /** With no UI, Pi exits when the parent settles, so there it waits for its children. */
  async beforeSettle(parent: Parent): Promise<void> {
    const { runs } = this;
    if (!parent.ctx.hasUI) {
      this.settling = true;
      this.queue.recheck();
      await runs.until(() => runs.pending.length > 0 || runs.liveCount === 0);
      await runs.until(() => runs.liveCount === 0, { ms: GATHER_MS });
      this.settling = false;
    }
    if (!this.stopped) runs.deliver();
  }

  afterSettle(aborted: boolean): void {
    // After Esc the results are shown, but do not set the model going again.
    if (aborted) this.runs.deliver({ suppressWake: true });
    this.queue.recheck();
  }

  /** Pi has no one event for becoming idle (after a run, a compaction or a move in the tree), so look again soon. */
  lookSoon(restart = false): void {
    if ((this.timer && !restart) || this.stopped) return;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.timer = undefined;
      const { parent, liveCount } = this.runs;
      if (!parent) return;
      if (isIdle(parent)) this.runs.deliver();
      this.queue.recheck();
      if (this.runs.pending.length > 0 || liveCount > 0) this.lookSoon();
    }, GATHER_MS).unref();
  }

  stop(): void {
    this.stopped = true;
    clearTimeout(this.timer);
  }

  private parentHolds(server: string): boolean {
    const { parent, pending } = this.runs;
    if (!parent) return true;
    if (this.toolWaits > 0 || localServer(parent.ctx.model?.baseUrl ?? "") !== server) return false;
    return pending.length > 0 || !(this.settling || isIdle(parent));
  }
}

/** Pi counts as idle while `input` handlers work on a prompt, and drops that prompt if a run starts meanwhile. */
function isIdle({ ctx, session }: Parent): boolean {
  return ctx.isIdle() && !isPreparingPrompt(session);
}

import type { AgentBeforeSettleEvent, BoundaryResult } from "@earendil-works/pi-coding-agent";
import type { Parent } from "../parent/session.ts";
import { localServer } from "../resolve/lanes.ts";
import { Screen } from "../runners/dialogs.ts";
import { Changes } from "../waiting.ts";
import { causes, toParent } from "../wording.ts";
import { LEDGER, type Line, type Mail, type StoredLine } from "./ledger.ts";
import { Leg, type LegPlan } from "./leg.ts";
import { Outbox } from "./outbox.ts";
import { Queue } from "./queue.ts";
import { type End, type Ending, NO_USAGE, type RunState } from "./state.ts";
import { Store } from "./store.ts";

/** How long a result waits for others, so that those that finish together arrive together. */
const GATHER_MS = 200;
const MAX_NOTE = 4000;

/** What stays the same from one leg of a run to the next. */
export type RunIdentity = Omit<
  RunState,
  "leg" | "legOffset" | "status" | "activity" | "turns" | "usage" | "calls" | "text"
>;

/**
 * The one owner of a session's runs. It outlives `/reload`: the parent is detached and a new one attached, and
 * whatever needs a parent in between waits for it.
 */
export class Family {
  readonly changes = new Changes();
  readonly store: Store;
  readonly outbox = new Outbox((id) => this.states.get(id));
  private readonly states = new Map<string, RunState>();
  private readonly legs = new Map<string, Leg>();
  private readonly queue = new Queue((server) => this.parentHolds(server));
  private readonly screen = new Screen(() => this.whenAttached());
  readonly sessionId: string;
  private parent: Parent | undefined;
  private deferred: ((parent: Parent) => void)[] = [];
  private toolWaits = 0;
  private settling = false;
  private closing = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(parent: Parent) {
    this.sessionId = parent.sessionId;
    this.store = new Store(parent);
    this.parent = parent;
  }

  get runs(): RunState[] {
    return [...this.states.values()];
  }

  get liveCount(): number {
    return this.legs.size;
  }

  /** By id, else the latest of that name. */
  find(idOrName: string): RunState | undefined {
    return this.states.get(idOrName) ?? this.runs.findLast(({ name }) => name.toLowerCase() === idOrName.toLowerCase());
  }

  /** Starts a new run, or the next leg of one that is not live. */
  start(identity: RunIdentity, plan: LegPlan): void {
    const { id } = identity;
    const fresh = {
      leg: (this.states.get(id)?.leg ?? 0) + 1,
      legOffset: this.store.sizeOf(plan.transcript),
      turns: 0,
      usage: NO_USAGE,
    };
    const state: RunState = { ...identity, ...fresh, status: "queued", activity: "starting", calls: [], text: "" };
    this.write({ run: state });
    this.states.set(id, state);
    const place = this.queue.join(plan.lane);
    let notes = 0;
    const leg: Leg = new Leg(
      plan,
      {
        parent: () => this.whenAttached(),
        screen: this.screen,
        update: (change) => this.legs.get(id) === leg && this.update(id, change),
        note: (message) => {
          const note = {
            key: `${id}:${state.leg}:${++notes}`,
            runId: id,
            text: toParent.note(state, message.slice(0, MAX_NOTE)),
          };
          this.write({ note });
          this.post(note);
        },
      },
      place,
    );
    this.legs.set(id, leg);
    void leg.run().then((ending) => {
      this.legs.delete(id);
      this.end(id, ending);
      place.leave();
    });
    this.changes.announce();
    this.tickSoon();
  }

  /** False when the run takes no more messages. */
  steer(id: string, message: string): boolean {
    return this.legs.get(id)?.steer(message) ?? false;
  }

  /** Resolves when the run has ended. One that has ended already stays as it is. */
  async stop(id: string, status: End, cause: string): Promise<void> {
    const leg = this.legs.get(id);
    leg?.stop(status, cause);
    await this.changes.until(() => !leg || this.legs.get(id) !== leg);
    if (this.states.get(id)?.status !== "waiting" || status === "interrupted") return;
    this.update(id, ({ leg: number }) => ({ leg: number + 1, usage: NO_USAGE }));
    this.end(id, { status, cause, text: "" });
  }

  /** Takes a run over from the ledger of an earlier process. */
  restore(state: RunState): void {
    this.states.set(state.id, state);
  }

  /** Records a leg's end, counts its usage and posts its result: each exactly once. */
  end(id: string, ending: Ending): void {
    const before = this.states.get(id) as RunState;
    const run = { ...before, ...ending, text: this.store.cap(before, ending.text), activity: "", endedAt: Date.now() };
    this.states.set(id, run);
    this.write({ run: { ...run, data: undefined } });
    const { provider, id: model } = run.model;
    if (run.usage.totalTokens > 0) {
      this.withParent(({ pi }) =>
        pi.appendUsage({ kind: "subagent", provider, model, usage: run.usage, note: run.name }),
      );
    }
    this.post(resultMail(run));
  }

  write(line: Line): void {
    this.withParent(({ pi }) =>
      pi.appendEntry(LEDGER, { version: 1, parent: this.sessionId, ...line } satisfies StoredLine),
    );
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

  async beforeParentRequest({ ctx }: Parent): Promise<void> {
    const server = this.legs.size > 0 && localServer(ctx.model?.baseUrl ?? "");
    if (server) await this.queue.parentTurn(server, ctx.signal);
  }

  /** With no UI, Pi exits when the parent settles, so here it waits for its children. */
  async beforeParentSettles(event: AgentBeforeSettleEvent, hasUI: boolean): Promise<BoundaryResult | undefined> {
    if (event.outcome !== "completed") return undefined;
    if (!hasUI) {
      this.settling = true;
      this.queue.recheck();
      await this.changes.until(() => this.outbox.waiting || this.legs.size === 0);
      await this.changes.until(() => this.legs.size === 0, { ms: GATHER_MS });
      this.settling = false;
    }
    return this.outbox.deliverAtSettle(event);
  }

  afterParentSettles(aborted: boolean): void {
    // After Esc the results are shown, but do not set the model going again.
    if (aborted && this.parent) this.outbox.deliver(this.parent, false);
    this.queue.recheck();
  }

  attach(parent: Parent): void {
    this.parent = parent;
    for (const action of this.deferred.splice(0)) action(parent);
    this.tickSoon();
  }

  detach(): void {
    this.parent = undefined;
  }

  /** The session is going away. Its runs are marked, so that they can be resumed when it is opened again. */
  async close(): Promise<void> {
    this.closing = true;
    await Promise.all([...this.legs.keys()].map((id) => this.stop(id, "interrupted", causes.sessionClosed)));
    this.detach();
    clearTimeout(this.timer);
    this.store.close();
  }

  private update(id: string, change: (state: RunState) => Partial<RunState>): void {
    const state = this.states.get(id) as RunState;
    this.states.set(id, { ...state, ...change(state) });
    this.changes.announce();
  }

  private post(mail: Mail): void {
    const first = !this.outbox.waiting;
    this.outbox.post(mail);
    this.changes.announce();
    this.tickSoon(first);
  }

  /** Pi has no one event for becoming idle (after a run, a compaction or a move in the tree), so look again soon. */
  private tickSoon(restart = false): void {
    if ((this.timer && !restart) || this.closing) return;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.timer = undefined;
      if (!this.parent || this.closing) return;
      this.outbox.deliver(this.parent, true);
      this.queue.recheck();
      if (this.outbox.waiting || this.legs.size > 0) this.tickSoon();
    }, GATHER_MS).unref();
  }

  private parentHolds(server: string): boolean {
    const ctx = this.parent?.ctx;
    if (!ctx) return true;
    if (this.toolWaits > 0 || localServer(ctx.model?.baseUrl ?? "") !== server) return false;
    return this.outbox.waiting || !(this.settling || ctx.isIdle());
  }

  private withParent(action: (parent: Parent) => void): void {
    if (!this.parent) return void this.deferred.push((parent) => this.withParent(() => action(parent)));
    try {
      action(this.parent);
    } catch (error) {
      // A full disk must not keep a run from ending.
      this.parent.warn(`A subagent's state could not be saved in the session: ${(error as Error).message}`);
    }
  }

  private whenAttached(): Promise<Parent> {
    return new Promise((resolve) => this.withParent(resolve));
  }
}

export const resultKey = ({ id, leg }: RunState): string => `${id}:${leg}`;

export function resultMail(run: RunState): Mail {
  return { key: resultKey(run), runId: run.id, text: toParent.report(run) };
}

import type { Parent } from "../parent/session.ts";
import { Screen } from "../runners/dialogs.ts";
import { endLeftovers } from "../runners/leftovers.ts";
import { Changes } from "../waiting.ts";
import { causes, toParent } from "../wording.ts";
import { LEDGER, type Line, type Mail, type StoredLine } from "./ledger.ts";
import { Leg, type LegPlan } from "./leg.ts";
import { Outbox } from "./outbox.ts";
import { Pacing } from "./pacing.ts";
import { type End, type Ending, NO_USAGE, type RunState } from "./state.ts";
import { Store } from "./store.ts";
import { closeWorktree } from "./worktree.ts";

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
  readonly pacing = new Pacing(this);
  private readonly screen = new Screen(() => this.whenAttached());
  readonly sessionId: string;
  /** Undefined during `/reload`. */
  parent: Parent | undefined;
  private deferred: ((parent: Parent) => void)[] = [];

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
    const place = this.pacing.queue.join(plan.lane);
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
    this.pacing.lookSoon();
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
    // A run that waits for an answer has no child, but it still has its processes and its worktree.
    this.update(id, (run) => ({ status: "running", activity: "stopping", leg: run.leg + 1, usage: NO_USAGE }));
    const { sessionId, worktree } = this.states.get(id) as RunState;
    await endLeftovers(sessionId);
    this.end(id, { status, cause, text: "", worktreeNote: worktree && (await closeWorktree(worktree, false)) });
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
      pi.appendEntry(LEDGER, { version: 1, parent: this.sessionId, pid: process.pid, ...line } satisfies StoredLine),
    );
  }

  attach(parent: Parent): void {
    this.parent = parent;
    for (const action of this.deferred.splice(0)) action(parent);
    this.pacing.lookSoon();
  }

  detach(): void {
    this.parent = undefined;
  }

  /** The session is going away. Its runs are marked, so that they can be resumed when it is opened again. */
  async close(): Promise<void> {
    this.pacing.stop();
    await Promise.all([...this.legs.keys()].map((id) => this.stop(id, "interrupted", causes.sessionClosed)));
    await Promise.all(this.runs.filter(({ status }) => status === "waiting").map((run) => endLeftovers(run.sessionId)));
    this.detach();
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
    this.pacing.lookSoon(first);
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

import { Changes } from "../waiting.ts";
import type { Pool } from "./pools.ts";

/** How long the parent's request waits for a child's reply that a local server is still writing. */
const PARENT_PATIENCE_MS = 5000;

/** A run's slot in a pool, or its place in the line for one. */
export interface Slot {
  /** Whether the next request may go at once. */
  isReady(): boolean;
  /** Resolves when the next request may go, or when the signal fires. */
  turn(signal: AbortSignal): Promise<void>;
  /** The server has answered. */
  replied(): void;
  leave(): void;
}

/** Hands out slots, first come first served, and keeps a local server to one conversation at a time. */
export class Queue {
  private readonly pools = new Map<string, Set<Slot>>();
  private readonly inFlight = new Set<string>();
  private readonly changes = new Changes();
  private readonly parentHolds: (server: string) => boolean;

  constructor(parentHolds: (server: string) => boolean) {
    this.parentHolds = parentHolds;
  }

  join({ key, slots, exclusive }: Pool): Slot {
    const line = this.pools.get(key) ?? new Set();
    this.pools.set(key, line);
    const hasSlot = (): boolean => {
      let ahead = 0;
      for (const other of line) if (other === slot || ++ahead >= slots) break;
      return ahead < slots;
    };
    let isInFlight = false;
    const slot: Slot = {
      isReady: () => hasSlot() && !(exclusive && this.parentHolds(key)),
      turn: async (signal) => {
        isInFlight = (await this.changes.until(slot.isReady, { signal })) && exclusive;
        if (isInFlight) this.inFlight.add(key);
      },
      replied: () => {
        if (isInFlight && this.inFlight.delete(key)) this.changes.announce();
        isInFlight = false;
      },
      leave: () => {
        slot.replied();
        line.delete(slot);
        this.changes.announce();
      },
    };
    line.add(slot);
    return slot;
  }

  /** Call it when the parent may have let go of its server. */
  recheck(): void {
    this.changes.announce();
  }

  async parentTurn(server: string, signal: AbortSignal | undefined): Promise<void> {
    await this.changes.until(() => !this.inFlight.has(server), { signal, ms: PARENT_PATIENCE_MS });
    // A stuck child holds the parent up once only.
    this.inFlight.delete(server);
  }
}

import type { Lane } from "../resolve/lanes.ts";
import { Changes } from "../waiting.ts";

/** How long the parent's request waits for a child's reply that a local server is still writing. */
const PARENT_PATIENCE_MS = 5000;

/** A run's place in its lane. */
export interface Place {
  /** Whether the next request may go at once. */
  clear(): boolean;
  /** Resolves when the next request may go, or when the signal fires. */
  turn(signal: AbortSignal): Promise<void>;
  /** The server has answered. */
  replied(): void;
  leave(): void;
}

/** Hands out places, first come first served, and keeps a local server to one conversation at a time. */
export class Queue {
  private readonly lanes = new Map<string, Set<Place>>();
  private readonly inFlight = new Set<string>();
  private readonly changes = new Changes();
  private readonly parentHolds: (server: string) => boolean;

  constructor(parentHolds: (server: string) => boolean) {
    this.parentHolds = parentHolds;
  }

  join({ key, places, exclusive }: Lane): Place {
    const line = this.lanes.get(key) ?? new Set();
    this.lanes.set(key, line);
    const hasPlace = (): boolean => {
      let ahead = 0;
      for (const other of line) if (other === place || ++ahead >= places) break;
      return ahead < places;
    };
    let flying = false;
    const place: Place = {
      clear: () => hasPlace() && !(exclusive && this.parentHolds(key)),
      turn: async (signal) => {
        flying = (await this.changes.until(place.clear, { signal })) && exclusive;
        if (flying) this.inFlight.add(key);
      },
      replied: () => {
        if (flying && this.inFlight.delete(key)) this.changes.announce();
        flying = false;
      },
      leave: () => {
        place.replied();
        line.delete(place);
        this.changes.announce();
      },
    };
    line.add(place);
    return place;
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

// `/reload` loads this extension afresh, so a session's runs wait for the new instance on the global object.

import type { RunState } from "../data/run.ts";
import type { Parent } from "../pi/parent.ts";
import type { RunManager } from "../runs/manager.ts";
import { causes } from "../wording.ts";

/** Raise the number when `RunManager` changes shape, and end the old shape's runs as below. */
const WAITING = Symbol.for("pi-kin.subagents.reloading.2");
const FIRST_RELEASE = Symbol.for("pi-kin.subagents.reloading.1");
const ADOPTION_MS = 20_000;
const shared = globalThis as { [WAITING]?: RunManager; [FIRST_RELEASE]?: FirstReleaseRuns };

export function handOn(manager: RunManager): void {
  shared[WAITING] = manager;
  manager.detach();
  // The user may have removed this extension, and children must not go on with nobody to stop them.
  setTimeout(() => {
    if (manager.parent || shared[WAITING] !== manager) return;
    shared[WAITING] = undefined;
    void manager.close();
  }, ADOPTION_MS).unref();
}

export function takeOver(sessionId: string): RunManager | undefined {
  const manager = shared[WAITING];
  if (manager?.sessionId !== sessionId) return undefined;
  shared[WAITING] = undefined;
  return manager;
}

/** What the first release leaves behind at a `/reload`. */
interface FirstReleaseRuns {
  sessionId: string;
  runs: RunState[];
  pacing: { stop(): void };
  store: { close(): void };
  attach(parent: Parent): void;
  detach(): void;
  stop(id: string, status: "interrupted", cause: string): Promise<void>;
}

/** Has the old code end its live runs and record them, so that they are read back like any others. */
export async function endFirstReleaseRuns(parent: Parent): Promise<void> {
  const old = shared[FIRST_RELEASE];
  if (old?.sessionId !== parent.sessionId) return;
  shared[FIRST_RELEASE] = undefined;
  old.pacing.stop();
  const stopping = old.runs.map(({ id }) => old.stop(id, "interrupted", causes.updated));
  old.attach(parent);
  await Promise.all(stopping);
  old.detach();
  // Under `--no-session` this removes the transcripts, which a resume still needs.
  process.once("exit", () => old.store.close());
}

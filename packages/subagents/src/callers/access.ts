import type { Caller, RunRequest } from "../data/request.ts";
import type { RunState } from "../data/run.ts";
import type { Host } from "../parent/lifecycle.ts";
import type { RunManager } from "../runs/manager.ts";

/** What other extensions' protocols need of the session. */
export interface Access {
  /** Undefined before the session has started. */
  host(): Host | undefined;
  join(): Promise<Host>;
  manager(): Promise<RunManager>;
  start(request: RunRequest, caller: Pick<Caller, "resultTo" | "changeAgent">): Promise<RunState>;
  /** Does nothing once the session is over or reloaded, when Pi would throw. */
  emit(channel: string, data: object): void;
}

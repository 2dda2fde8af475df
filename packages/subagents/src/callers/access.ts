import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Caller, RunRequest } from "../data/request.ts";
import type { RunState } from "../data/run.ts";
import { lazyImport } from "../lazy.ts";
import type { Host, Session } from "../parent/lifecycle.ts";
import type { RunManager } from "../runs/manager.ts";

const delegating = lazyImport(() => import("../parent/delegate.ts"));
const opening = lazyImport(() => import("../parent/open.ts"));

/** What other extensions' protocols need of the session. The code for a run is loaded by the first that is asked for. */
export interface Access {
  /** Undefined before the session has started. */
  host(): Host | undefined;
  join(): Promise<Host>;
  manager(): Promise<RunManager>;
  start(request: RunRequest, caller: Pick<Caller, "resultTo" | "changeAgent">): Promise<RunState>;
  /** Does nothing once the session is over or reloaded, when Pi would throw. */
  emit(channel: string, data: object): void;
  close(): void;
}

export function accessTo(pi: ExtensionAPI, { host, join }: Session): Access {
  let closed = false;
  return {
    host,
    join,
    manager: async () => (await opening()).managerOf(await join()),
    start: async (request, caller) =>
      (await delegating()).start(await join(), request, { kind: "extension", ...caller }),
    emit(channel, data) {
      if (!closed) pi.events.emit(channel, data);
    },
    close() {
      closed = true;
    },
  };
}

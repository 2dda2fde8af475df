import { RunManager } from "../runs/manager.ts";
import { recover } from "../runs/recovery.ts";
import { showWidget } from "../views/widget.ts";
import type { Host } from "./lifecycle.ts";

/** The session's manager, which is made for its first run. */
export function managerOf(host: Host): RunManager {
  if (!host.manager) {
    const manager = new RunManager(host.parent);
    host.manager = manager;
    showWidget(host.parent, manager);
    setTimeout(() => manager.store.prune(), 250).unref();
  }
  return host.manager;
}

/** Takes over the runs that a `/reload` left, or reads those that the session records. */
export async function reopen(host: Host): Promise<void> {
  const { parent, manager } = host;
  if (!manager) return managerOf(host).restore(recover(parent.ctx.sessionManager.getEntries(), parent.sessionId));
  manager.attach(parent);
  showWidget(parent, manager);
}

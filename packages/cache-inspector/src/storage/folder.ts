import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";

const DAY = 24 * 60 * 60 * 1000;

/** How long an untouched file stays in each folder. */
const KEPT_FOR = { history: 30 * DAY, inbox: DAY };

export function folderOf(kind: keyof typeof KEPT_FOR): string {
  return join(getAgentDir(), "pi-kin", "cache", kind);
}

export function filesIn(kind: keyof typeof KEPT_FOR): string[] {
  try {
    return readdirSync(folderOf(kind));
  } catch {
    return []; // Nothing has been written there. If nothing can be, the writer says so.
  }
}

export function removeOldFiles(): void {
  for (const kind of ["history", "inbox"] as const) {
    for (const file of filesIn(kind).map((name) => join(folderOf(kind), name))) {
      const stats = statSync(file, { throwIfNoEntry: false });
      if (stats?.isFile() && Date.now() - stats.mtimeMs > KEPT_FOR[kind]) rmSync(file, { force: true });
    }
  }
}

import { parseArgs } from "@earendil-works/pi-coding-agent";
import type { Launch } from "../data/protocol.ts";

/** The flags that this Pi was started with. */
export function commandLine(): ReturnType<typeof parseArgs> {
  return parseArgs(process.argv.slice(2));
}

/** Set by bin/child.mjs in a child's own process. */
export function launchOfThisProcess(): Launch | undefined {
  return (globalThis as Record<symbol, Launch | undefined>)[Symbol.for("pi-kin.subagents.launch")];
}

import {
  type ExtensionContext,
  getAgentDir,
  hasTrustRequiringProjectResources,
  ProjectTrustStore,
  parseArgs,
  VERSION,
} from "@earendil-works/pi-coding-agent";
import { printable } from "./text.ts";

// On the global object, because each package may carry its own copy of this module.
const shared = globalThis as { [key: symbol]: Set<string> | undefined };
const PRINTED = Symbol.for("pi-kin.printed");

function printOnce(message: string): void {
  shared[PRINTED] ??= new Set();
  if (shared[PRINTED].has(message)) return;
  shared[PRINTED].add(message);
  process.stderr.write(`${message}\n`);
}

/** Warns on the screen or, with no UI, once on standard error. */
export function warn(ctx: Pick<ExtensionContext, "hasUI" | "ui">, message: string): void {
  if (ctx.hasUI) ctx.ui.notify(printable(message), "warning");
  else printOnce(`Warning: ${printable(message)}`);
}

/** False on a Pi before 1.10, after one message for all packages. The factory should then register nothing. */
export function isSupportedPi(): boolean {
  const [major = 0, minor = 0] = VERSION.split(".").map(Number);
  if (major > 1 || (major === 1 && minor >= 10)) return true;
  printOnce(`pi-kin needs Pi 1.10 or later, and this is Pi ${VERSION}. Its extensions are off until you update Pi.`);
  return false;
}

/**
 * Whether somebody decided to trust the project. Pi also reports trust for a folder that it saw no reason to ask
 * about. Call it at `session_start` and keep the result: a file made later would pass for a question asked.
 */
export function isTrusted(ctx: Pick<ExtensionContext, "cwd" | "isProjectTrusted">): boolean {
  if (!ctx.isProjectTrusted()) return false;
  return (
    parseArgs(process.argv.slice(2)).projectTrustOverride === true ||
    hasTrustRequiringProjectResources(ctx.cwd) ||
    new ProjectTrustStore(getAgentDir()).get(ctx.cwd) === true
  );
}

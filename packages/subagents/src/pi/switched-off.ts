import type { AgentSession, ExtensionAPI, ToolInfo } from "@earendil-works/pi-coding-agent";
import { CHILD_TOOLS, READ_TOOLS } from "../data/tools.ts";
import { commandLine } from "./command-line.ts";

const PI_DEFAULTS = ["read", "bash", "edit", "write"];

export const isBuiltIn = ({ name, sourceInfo }: ToolInfo): boolean => sourceInfo.path === `builtin:${name}`;

/**
 * The tools that Pi started with and an extension has since switched off, as a plan mode does. Pi keeps no record of
 * that, so they are the inactive ones among those that the settings, the flags and their own definitions activate.
 */
export function switchedOff({ pi, session }: { pi: ExtensionAPI; session: AgentSession | undefined }): string[] {
  // The session outlives `/reload`, and `pi` does not.
  const active = session?.getActiveToolNames() ?? pi.getActiveTools();
  const all = (session ?? pi).getAllTools();
  const inactive = all.filter(({ name }) => !active.includes(name));
  const { tools = [], noBuiltinTools } = commandLine();
  const defaults = noBuiltinTools ? [] : (session?.settingsManager.getDefaultTools() ?? PI_DEFAULTS);
  const startsActive = (tool: ToolInfo): boolean => {
    const { name, exposure } = tool;
    if (tools.includes(`-${name}`) || CHILD_TOOLS.includes(name)) return false;
    if ([...defaults, ...tools].includes(name) || tools.includes(`+${name}`)) return true;
    // An extension's own `grep` or `bash` follows `defaultTools`, as Pi's does.
    if (isBuiltIn(tool) || [...PI_DEFAULTS, ...READ_TOOLS].includes(name)) return false;
    const isDeclared = exposure === "direct" || exposure === "model-only";
    return isDeclared && session !== undefined && session.getToolDefinition(name)?.defaultActive !== false;
  };
  const off = inactive.filter(startsActive).map(({ name }) => name);
  // Where `write` was never on, a plan mode shows only in the search tools that it switches on.
  const isChosenByExtension =
    PI_DEFAULTS.some((name) => off.includes(name)) ||
    all.some((tool) => READ_TOOLS.includes(tool.name) && active.includes(tool.name) && !startsActive(tool));
  // A tool that was never on must be no way round: `powershell` for `write`, or `grep` for `read`.
  const isWayRound = ({ name }: ToolInfo): boolean =>
    READ_TOOLS.includes(name) ? off.includes("read") : isChosenByExtension;
  return [
    ...new Set([
      ...off,
      ...inactive
        .filter(isBuiltIn)
        .filter(isWayRound)
        .map(({ name }) => name),
    ]),
  ];
}

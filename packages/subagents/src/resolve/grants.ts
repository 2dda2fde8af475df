import type { ToolInfo } from "@earendil-works/pi-coding-agent";
import { type Agent, DELEGATING } from "../data/agent.ts";
import type { ParentTools } from "../data/snapshot.ts";
import type { Grant } from "../data/tools.ts";
import { CHILD_TOOLS, isGranted, matches, PARENT_TOOLS, READ_TOOLS } from "../data/tools.ts";

/** Always granted: they only talk to the parent, or make other calls, which are checked one by one. */
const CARRIERS = [...CHILD_TOOLS, "codemode", "tool_search"];
const CLAUDE_NAMES: Record<string, string> = { glob: "find", multiedit: "edit" };

export interface Granted {
  grant: Grant;
  /** The tools that it is told about, in order. */
  tools: ToolInfo[];
  /** Its tools are a list, the agent's or that of `readOnly`, and not simply its parent's. */
  listed: boolean;
  notes: string[];
  /** The patterns that its shell commands must match, from a tool written as `Bash(git diff:*)`. */
  onlyCommands?: string[];
}

export function grantTools(
  agent: Pick<Agent, "tools" | "disallowedTools"> | undefined,
  parent: ParentTools,
  { readOnly = false, guarded = false } = {},
): Granted {
  const usable = parent.registered.filter(
    ({ name, exposure }) => exposure !== "hidden" && !PARENT_TOOLS.includes(name),
  );
  const named = (pattern: string): string[] => usable.map(({ name }) => name).filter((name) => matches(pattern, name));
  const notes: string[] = [];
  const deny = (agent?.disallowedTools ?? []).map((written) => {
    if (written.includes("(")) notes.push(`${written} cannot be limited here, so the whole tool is disallowed`);
    return patternOf(written.replace(/\(.*/s, ""));
  });
  const onlyCommands: string[] = [];
  const listed = (agent?.tools ?? (readOnly ? READ_TOOLS : undefined))?.flatMap((written) => {
    if (DELEGATING.test(written)) return [];
    const commands = /^bash\((.+)\)$/is.exec(written)?.[1];
    if (commands && guarded) {
      onlyCommands.push(commands.replace(/:\*$/, " *"));
      return named("bash");
    }
    // `Bash(git diff:*)` grants less than the tool. Granting all of it would lift the limit.
    const found = written.includes("(") ? [] : named(patternOf(written));
    const why = /^bash\(/i.test(written) ? "limit commands with permission rules instead" : "a child has no such tool";
    if (found.length === 0) notes.push(`${written} is dropped: ${why}`);
    return found;
  });
  const indirect = usable
    .filter(({ exposure }) => exposure === "codemode" || exposure === "deferred")
    .map(({ name }) => name);
  const late = listed ? [] : [...indirect, ...parent.pending.map((namespace) => `${namespace}__*`)];
  const told = [...new Set(listed ?? parent.active)];
  const carriers = CARRIERS.filter((name) => CHILD_TOOLS.includes(name) || parent.active.includes(name));
  const limited = onlyCommands.length > 0;
  const whole: Grant = {
    allow: [...new Set([...told, ...late, ...carriers])],
    deny,
    ...(limited && { needsGuard: true }),
  };
  const grant = readOnly ? readOnlyGrant(whole) : whole;
  const tools = told.flatMap((name) => usable.find((tool) => tool.name === name) ?? []);
  return {
    grant,
    notes,
    listed: Boolean(listed),
    onlyCommands: limited ? onlyCommands : undefined,
    tools: tools.filter(({ name }) => isGranted(grant, name) && !CHILD_TOOLS.includes(name)),
  };
}

/** A stored grant, less what this Pi was started without. An MCP tool that it lacks cannot be reached anyway. */
export function regrant(grant: Grant, { registered }: ParentTools, guarded = false): Grant {
  const isThere = (name: string): boolean => name.startsWith("mcp__") || registered.some((tool) => tool.name === name);
  const isUnheld = (name: string): boolean => name === "bash" && Boolean(grant.needsGuard) && !guarded;
  return { ...grant, allow: grant.allow.filter((name) => isThere(name) && !isUnheld(name)) };
}

/** What is left of a grant under `readOnly`. */
export function readOnlyGrant({ allow, deny }: Grant): Grant {
  return { allow: allow.filter((name) => READ_TOOLS.includes(name) || CARRIERS.includes(name)), deny };
}

/** Pi's spelling of a name from Claude Code or a peer. A server's name stands for all its tools. */
function patternOf(written: string): string {
  const name = written
    .toLowerCase()
    .replace(/^mcp:([^/]+)\/?/, "mcp__$1__")
    .replace(/__$/, "");
  if (Object.hasOwn(CLAUDE_NAMES, name)) return CLAUDE_NAMES[name] ?? name;
  return name.startsWith("mcp__") && name.split("__").length === 2 && !name.endsWith("*") ? `${name}__*` : name;
}

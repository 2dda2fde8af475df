import type { ToolInfo } from "@earendil-works/pi-coding-agent";
import type { Agent } from "../agents/agent.ts";
import { CHILD_TOOLS, PARENT_TOOLS } from "../tools.ts";

/** Tool names, in which `*` is any run of characters. */
export interface Grant {
  allow: string[];
  deny: string[];
}

/** These only carry other calls, which are checked in turn, or words to the parent. */
const CARRIERS = [...CHILD_TOOLS, "codemode", "tool_search"];
const CLAUDE_NAMES: Record<string, string> = { glob: "find", multiedit: "edit" };

export interface ParentTools {
  /** Without those that the user left out on the command line. */
  registered: ToolInfo[];
  active: string[];
  /** The namespaces of MCP servers that are still connecting. */
  pending: string[];
}

export interface Granted {
  grant: Grant;
  /** The tools that it is told about, in order. */
  tools: ToolInfo[];
  notes: string[];
}

export function grantTools(agent: Pick<Agent, "tools" | "disallowedTools"> | undefined, parent: ParentTools): Granted {
  const usable = parent.registered.filter(
    ({ name, exposure }) => exposure !== "hidden" && !PARENT_TOOLS.includes(name),
  );
  const named = (pattern: string): string[] => usable.map(({ name }) => name).filter((name) => matches(pattern, name));
  const notes: string[] = [];
  const deny = (agent?.disallowedTools ?? []).map((written) => {
    if (written.includes("(")) notes.push(`${written} cannot be limited here, so the whole tool is disallowed`);
    return patternOf(written.replace(/\(.*/s, ""));
  });
  const listed = agent?.tools?.flatMap((written) => {
    // `Bash(git diff:*)` grants less than the tool. Granting all of it would lift the limit.
    const found = written.includes("(") ? [] : named(patternOf(written));
    const why = /^bash\(/i.test(written) ? "limit commands with permission rules instead" : "a child has no such tool";
    if (found.length === 0) notes.push(`${written} is dropped: ${why}`);
    return found;
  });
  const indirect = usable
    .filter(({ exposure }) => exposure === "codemode" || exposure === "deferred")
    .map(({ name }) => name);
  const late = agent?.tools ? [] : [...indirect, ...parent.pending.map((namespace) => `${namespace}__*`)];
  const told = [...new Set(listed ?? parent.active)];
  const carriers = CARRIERS.filter((name) => CHILD_TOOLS.includes(name) || parent.active.includes(name));
  const grant = { allow: [...new Set([...told, ...late, ...carriers])], deny };
  const tools = told.flatMap((name) => usable.find((tool) => tool.name === name) ?? []);
  return { grant, notes, tools: tools.filter(({ name }) => isGranted(grant, name) && !CHILD_TOOLS.includes(name)) };
}

/** A stored grant, less what this Pi was started without. An MCP tool that it lacks cannot be reached anyway. */
export function regrant({ allow, deny }: Grant, { registered }: ParentTools): Grant {
  return {
    allow: allow.filter((name) => name.startsWith("mcp__") || registered.some((tool) => tool.name === name)),
    deny,
  };
}

export function isGranted({ allow, deny }: Grant, tool: string): boolean {
  const hit = (pattern: string): boolean => matches(pattern, tool);
  const allowed = allow.includes(tool) || allow.some((pattern) => pattern.endsWith("*") && hit(pattern));
  return allowed && !PARENT_TOOLS.includes(tool) && !deny.some(hit);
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

function matches(pattern: string, name: string): boolean {
  const plain = (text: string): string => text.toLowerCase().replaceAll("-", "_");
  const text = plain(name);
  const [first = "", ...rest] = plain(pattern).split("*");
  const last = rest.pop();
  if (last === undefined) return text === first;
  let at = text.startsWith(first) ? first.length : -1;
  for (const piece of rest) {
    const found = at < 0 ? -1 : text.indexOf(piece, at);
    at = found < 0 ? -1 : found + piece.length;
  }
  return at >= 0 && text.slice(at).endsWith(last);
}

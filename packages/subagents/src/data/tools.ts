// Tool names, and which of them a child may call.
import { matchesPattern } from "@pi-kin/prompt-sections/wildcard";

export const PARENT_TOOLS: readonly string[] = ["subagent", "get_subagent_result", "steer_subagent"];
export const CHILD_TOOLS: readonly string[] = ["ask_parent", "notify_parent", "call_tool"];
/** The tools of the built-in `explore`, and the most that `readOnly` grants. */
export const READ_TOOLS: readonly string[] = ["read", "grep", "find", "ls"];

/** Tool names, in which `*` is any run of characters. */
export interface Grant {
  allow: string[];
  deny: string[];
  /** `bash` is granted for single commands, a limit that only our guard can hold. */
  needsGuard?: true;
}

export function isGranted({ allow, deny }: Grant, tool: string): boolean {
  const hit = (pattern: string): boolean => matches(pattern, tool);
  const allowed = allow.includes(tool) || allow.some((pattern) => pattern.endsWith("*") && hit(pattern));
  return allowed && !PARENT_TOOLS.includes(tool) && !deny.some(hit);
}

/** Ignores letter case, and takes `-` for `_`, as Pi writes an MCP server's name. */
export function matches(pattern: string, name: string): boolean {
  const plain = (text: string): string => text.toLowerCase().replaceAll("-", "_");
  return matchesPattern(plain(pattern), plain(name));
}

import { PLUMBING_TOOLS } from "../policy/builtin.ts";
import type { Policy } from "../policy/load.ts";
import { isCatchAll, isFallback, type Rule } from "../policy/rules.ts";
import type { Access } from "../shell/effects.ts";
import { APPLIES, ASKS, type Check, listsFor, rulingOf } from "./verdict.ts";

/** A tool, with what Pi knows about it. */
export interface Tool {
  name: string;
  namespace?: { name: string; aliases?: readonly string[] };
  annotations?: { readOnlyHint?: boolean };
}

export const FILE_TOOLS = new Map<string, Access>([
  ["read", "read"],
  ["grep", "read"],
  ["find", "list"],
  ["ls", "list"],
  ["edit", "write"],
  ["write", "write"],
]);

/** Tools that name their server in the call: Pi's resource tools, and the one tool of MCP adapters. */
const MCP_BY_INPUT = /^(mcp|read_mcp_resource|list_mcp_resources|list_mcp_resource_templates)$/;

/** The check for a tool that is judged by its name. */
export function toolCheck(tool: Tool, input: Record<string, unknown>): Check {
  const { name } = tool;
  const changes = !tool.annotations?.readOnlyHint;
  const offer = { surface: name, pattern: "*" };
  const check: Check = {
    subject: name,
    surfaces: [name],
    values: [name],
    appliesTo: APPLIES.all,
    otherwise: ASKS,
    changes,
    offer,
  };
  if (PLUMBING_TOOLS.has(name)) {
    return { ...check, appliesTo: APPLIES.named, otherwise: { action: "allow", by: "plumbing" }, changes: false };
  }
  const mcp = mcpNames(tool, input);
  if (!mcp) return typeof input.path === "string" ? { ...check, values: [name, input.path] } : check;
  const { servers, action } = mcp;
  // Pi writes `-` as `_` in a tool's name, and a rule may use either.
  const values = [action, action.replaceAll("_", "-")].flatMap((own) => [
    own,
    ...servers.flatMap((server) => [server, `${server}_${own}`, `${server}:${own}`]),
  ]);
  const subject = servers[0] ? `${servers[0]}:${action}` : action;
  return {
    ...check,
    subject,
    surfaces: ["mcp", name],
    values: [...values, name],
    offer: { surface: "mcp", pattern: subject, exact: true },
  };
}

function mcpNames(
  { name, namespace }: Tool,
  input: Record<string, unknown>,
): { servers: string[]; action: string } | undefined {
  if (MCP_BY_INPUT.test(name)) {
    const action = name === "mcp" ? `${input.tool ?? "mcp_status"}` : name;
    return { servers: typeof input.server === "string" ? [input.server] : [], action };
  }
  const prefix =
    namespace && name.startsWith(`${namespace.name}__`) ? namespace.name : /^mcp__.+?(?=__)/.exec(name)?.[0];
  if (!prefix?.startsWith("mcp__")) return undefined;
  return {
    servers: [...(namespace?.aliases ?? []), prefix.slice("mcp__".length)],
    action: name.slice(prefix.length + 2),
  };
}

export const isShellTool = (name: string, policy: Policy): boolean =>
  name === "bash" || Object.hasOwn(policy.shellTools, name);

/** The rule that denies a tool whatever it is given, if there is one. */
export function deniedOutright(tool: Tool, policy: Policy): Rule | undefined {
  const { name } = tool;
  const check = toolCheck(tool, {});
  const isShell = isShellTool(name, policy) || name === "powershell";
  if (name.startsWith("mcp__")) {
    const { action, by } = rulingOf(check, policy.rules);
    return action === "deny" && typeof by === "object" ? by : undefined;
  }
  const surfaces = isShell ? ["bash", name] : check.surfaces;
  return listsFor(policy.rules, surfaces)
    .map((list) => {
      const rules = PLUMBING_TOOLS.has(name) ? list.filter((rule) => !isFallback(rule)) : list;
      const last = rules.slice(Math.max(0, rules.findLastIndex(isCatchAll)));
      return last[0] && isCatchAll(last[0]) && last.every(({ action }) => action === "deny") ? last[0] : undefined;
    })
    .find(Boolean);
}

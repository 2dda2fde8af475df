// opencode's ways to say which tools an agent has.

import type { JsonValue } from "@earendil-works/pi-ai";
import type { Agent } from "../data/agent.ts";
import { flag, text } from "./values.ts";

type Tools = Pick<Agent, "tools" | "extraTools" | "disallowedTools">;

/** `tools: { write: false }`. A tool that it does not name stays as it is, unless `"*"` is false. */
export function readSwitches(switches: object, { tools, disallowedTools }: Agent): Tools {
  const entries = Object.entries(switches).map(([name, value]) => [name, flag(value)] as const);
  const [on = [], off = []] = [true, false].map((state) =>
    entries.filter(([, value]) => value === state).map(([name]) => name),
  );
  if (off.includes("*")) return { tools: on, disallowedTools };
  // opencode's `edit` covers every change to a file.
  const write = off.includes("edit") && !on.includes("write") ? ["write"] : [];
  const extraTools = on.filter((name) => name !== "*");
  return {
    tools: tools && [...new Set([...tools, ...extraTools])],
    extraTools,
    disallowedTools: [...disallowedTools, ...off, ...write],
  };
}

/** `permissions: [{ action, resource, effect }]`, as a map from tools to patterns. */
export function readRuleList(rules: unknown[]): JsonValue {
  const map = new Map<string, Map<string, string>>();
  for (const rule of rules) {
    const { action, resource = "*", effect } = (rule ?? {}) as Record<string, unknown>;
    if (!action || !/^(allow|ask|deny)$/.test(`${effect}`))
      throw new Error("must give each rule an action and an effect");
    for (const tool of action === "edit" ? ["edit", "write"] : [action === "shell" ? "bash" : text(action)])
      map.set(tool, (map.get(tool) ?? new Map()).set(text(resource), effect));
  }
  return Object.fromEntries([...map].map(([tool, patterns]) => [tool, Object.fromEntries(patterns)]));
}

/** In opencode a tool that is denied outright is gone, with or without a guard, and `edit` covers `write`. */
export function withOpencodeRules(agent: Agent): Agent {
  const permissions = agent.permissions.map((given) => {
    const rules = given.rules as Record<string, JsonValue>;
    return rules.edit && !rules.write ? { ...given, rules: { ...rules, write: rules.edit } } : given;
  });
  const denied = permissions
    .flatMap(({ rules }) => Object.entries(rules as object))
    .filter(([tool, rule]) => tool !== "*" && (rule === "deny" || JSON.stringify(rule) === '{"*":"deny"}'));
  return { ...agent, permissions, disallowedTools: [...agent.disallowedTools, ...denied.map(([tool]) => tool)] };
}

// The setting `agents`, which changes single fields of an agent without replacing its file.

import { isDeepStrictEqual } from "node:util";
import { readJson } from "@pi-kin/prompt-sections/files";
import type { SettingsFile } from "@pi-kin/prompt-sections/project";
import { type Agent, agentNamed } from "../data/agent.ts";
import { nearest } from "../data/nearest.ts";
import { READ_TOOLS } from "../data/tools.ts";
import { DEFAULTS, type Settings } from "../settings.ts";
import { near } from "../wording.ts";
import { applyFields } from "./fields.ts";
import type { Field } from "./frontmatter.ts";
import { isMap } from "./values.ts";

/** What one settings file says of one agent. */
export interface Change extends SettingsFile {
  name: string;
  line: number;
  fields: Field[];
}

/** Lowest first. `loadSettings` reports a file that is broken or has another shape. */
export function readChanges(files: SettingsFile[]): Change[] {
  return files.flatMap((file) => {
    const json = readJson(file.path);
    if (json.status !== "read" || !isMap(json.value.agents)) return [];
    return Object.entries(json.value.agents).flatMap(([name, given]) => {
      if (!isMap(given)) return [];
      const fields = Object.entries(given)
        .filter(([, value]) => value !== null)
        .map(([key, value]) => ({ key, value, line: json.lineOf(["agents", name, key]) }));
      return [{ ...file, name, line: json.lineOf(["agents", name]), fields }];
    });
  });
}

export function changeAgents(
  agents: readonly Agent[],
  changes: Change[],
  settings: Settings,
  warn: (problem: string) => void,
): readonly Agent[] {
  const changed = [...agents];
  for (const change of changes) {
    const agent = agentNamed(changed, change.name);
    if (agent) changed[changed.indexOf(agent)] = applyChange(agent, change, settings, warn);
    // The user's file may turn off an agent of another project.
    else if (change.fields.some(({ key }) => key !== "enabled")) {
      const names = nearest(
        change.name,
        agents.map(({ name }) => name),
      );
      warn(`${change.path}:${change.line}: there is no agent "${change.name}".${near(names)}`);
    }
  }
  return changed;
}

function applyChange(agent: Agent, change: Change, settings: Settings, warn: (problem: string) => void): Agent {
  const { path, trusted, fields } = change;
  const applied: string[] = [];
  let current = agent;
  for (const field of fields) {
    const next = applyFields({ ...current, notes: [] }, [field], { file: path, trusted });
    const problems = next.notes.map((note) => `${path}: ${note}`);
    const ignore = (why: string): number => problems.push(`${path}:${field.line}: "${field.key}" is ignored, ${why}`);
    if (next.name !== agent.name) ignore("because a setting cannot rename an agent");
    else if (!trusted && !narrows(current, next, settings)) ignore("because the project is not trusted");
    else current = { ...next, notes: current.notes };
    if (problems.length === 0) applied.push(field.key);
    for (const problem of problems) warn(`${problem}.`);
    current = { ...current, notes: [...current.notes, ...problems] };
  }
  const note = applied.length > 0 ? [`${path} sets ${applied.join(", ")}`] : [];
  return { ...current, notes: [...current.notes, ...note] };
}

/** Whether every difference takes something away. */
function narrows(before: Agent, after: Agent, settings: Settings): boolean {
  const lower = (name: "maxTurns" | "timeout" | "maxCost", usual: number): boolean =>
    (after[name] ?? Infinity) <= (before[name] ?? settings[name] ?? usual);
  const among = (names: readonly string[] | undefined, allowed: readonly string[] = []): boolean =>
    names?.every((name) => allowed.some((known) => known.toLowerCase() === name.toLowerCase())) ?? false;
  const narrower: Partial<Record<keyof Agent, boolean>> = {
    notes: true,
    refusal: true,
    disallowedTools: true,
    permissions: before.permissions.every((rules, at) => rules === after.permissions[at]),
    enabled: !after.enabled,
    userOnly: after.userOnly,
    maxTurns: lower("maxTurns", DEFAULTS.maxTurns),
    timeout: lower("timeout", DEFAULTS.timeout),
    maxCost: lower("maxCost", Infinity),
    tools: among(after.tools, before.tools ?? READ_TOOLS),
    extraTools: among(after.extraTools ?? [], before.extraTools),
    subagents:
      before.subagents === "all" || (after.subagents !== "all" && among(after.subagents ?? [], before.subagents)),
  };
  return (Object.keys(after) as (keyof Agent)[]).every(
    (key) => narrower[key] || isDeepStrictEqual(before[key], after[key]),
  );
}

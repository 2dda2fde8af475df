import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { readText } from "@pi-kin/prompt-sections/files";
import { findProject, isInside, realPath } from "@pi-kin/prompt-sections/project";
import type { Agent } from "../data/agent.ts";
import { blankAgent, parseAgent } from "./fields.ts";

const MAX_ENTRIES = 2000;
const PROJECT_FOLDERS = [".claude/agents", ".agents/agents", ".pi/agents"];

export interface Places {
  builtIn: string;
  home: string;
  agentDir: string;
  cwd: string;
  trusted: boolean;
}

/** Every agent, sorted by name. A higher file replaces a lower one of the same name. */
export function loadAgents(places: Places, warn: (problem: string) => void): Agent[] {
  const { checkout } = findProject(places.cwd);
  const folders: [Agent["source"], string | undefined][] = [
    ["built-in", places.builtIn],
    ["user", join(places.home, ".claude/agents")],
    ["user", join(places.agentDir, "agents")],
    ...PROJECT_FOLDERS.map((name): ["project", string | undefined] => [
      "project",
      nearestFolder(name, realPath(places.cwd), checkout),
    ]),
  ];
  const agents = new Map<string, Agent>();
  const visited = new Set<string>();
  for (const [source, folder] of folders) {
    for (const file of folder ? markdownFiles(folder, visited, warn) : []) {
      const agent = readAgent(file, source);
      if (!agent) continue;
      const key = agent.name.toLowerCase();
      const distrusted = source === "project" && !places.trusted;
      agents.set(key, distrusted ? addDistrusted(agent, agents.get(key), checkout) : replace(agent, agents.get(key)));
    }
  }
  return [...agents].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, agent]) => agent);
}

function replace(agent: Agent, lower: Agent | undefined): Agent {
  if (!lower) return agent;
  // The user's rules for an agent stay under the project's.
  const below = agent.source === "project" && lower.source !== "built-in" ? lower.permissions : [];
  return { ...agent, permissions: [...below, ...agent.permissions], notes: [...agent.notes, `replaces ${lower.file}`] };
}

/** An untrusted project's agent can only narrow. */
function addDistrusted(agent: Agent, lower: Agent | undefined, checkout: string): Agent {
  const permissions = agent.permissions.map((rules) => ({ ...rules, trusted: false }));
  const why = "because the project is not trusted";
  if (lower && lower.source !== "project") {
    const notes = [...lower.notes, `${agent.file} does not replace it, ${why}`];
    return { ...lower, permissions: [...lower.permissions, ...permissions], notes };
  }
  const narrowed = { ...agent, permissions, notes: [...agent.notes] };
  if (agent.excludeExtensions.length > 0) {
    narrowed.excludeExtensions = [];
    narrowed.notes.push(`exclude_extensions is ignored, ${why}`);
  }
  if (agent.subagents) {
    narrowed.subagents = undefined;
    narrowed.notes.push(`it cannot delegate, ${why}`);
  }
  if (agent.cwd && (agent.cwd.startsWith("~") || !isInside(checkout, realPath(resolve(checkout, agent.cwd))))) {
    narrowed.refusal ??= `${agent.file}: "cwd" cannot leave the project, ${why}.`;
  }
  return replace(narrowed, lower);
}

function readAgent(file: string, source: Agent["source"]): Agent | undefined {
  try {
    return parseAgent(readText(file) ?? "", file, source);
  } catch (error) {
    return { ...blankAgent(file, source), refusal: `${file}: ${(error as Error).message}.` };
  }
}

export function nearestFolder(name: string, from: string, top: string): string | undefined {
  if (existsSync(join(from, name))) return join(from, name);
  return from === top || dirname(from) === from ? undefined : nearestFolder(name, dirname(from), top);
}

function markdownFiles(top: string, visited: Set<string>, warn: (problem: string) => void): string[] {
  const files: string[] = [];
  const pending = existsSync(top) ? [top] : [];
  for (const [index, path] of pending.entries()) {
    if (index > MAX_ENTRIES) {
      warn(`${top} has more than ${MAX_ENTRIES} files and folders. Agents in the rest are not loaded.`);
      break;
    }
    try {
      if (/\.md$/i.test(path)) files.push(path);
      else if (statSync(path).isDirectory() && !visited.has(realPath(path))) {
        visited.add(realPath(path));
        const names = readdirSync(path).filter((name) => !/^\.|^node_modules$|^SKILL\.md$|\.chain\.md$/.test(name));
        pending.push(...names.sort().map((name) => join(path, name)));
      }
    } catch (error) {
      warn(`Agents in ${path} are not loaded: ${(error as Error).message}`);
    }
  }
  return files;
}

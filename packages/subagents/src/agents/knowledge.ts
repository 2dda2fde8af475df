// What an agent brings along: its memory and its preloaded skills.

import { dirname, join } from "node:path";
import { type Skill, stripFrontmatter, truncateHead } from "@earendil-works/pi-coding-agent";
import { readText } from "@pi-kin/prompt-sections/files";
import { isInside, realPath } from "@pi-kin/prompt-sections/project";
import type { Agent } from "../data/agent.ts";
import { skillNamed } from "../pi/resources.ts";
import type { AgentLayer } from "../wording.ts";

const MEMORY_CAP = { maxLines: 200, maxBytes: 25 * 1024 };

export function readMemory(
  { name, memory }: Agent,
  { agentDir, root }: { agentDir: string; root: string },
  warn: (problem: string) => void,
): { file: string; folder: string; text: string } | undefined {
  if (!memory) return undefined;
  const base = memory === "user" ? agentDir : join(root, ".pi");
  const leaf = name.replace(/[\\/:]|^\./g, "_");
  const file = join(base, memory === "local" ? "agent-memory-local" : "agent-memory", leaf, "MEMORY.md");
  try {
    // A cloned repository could link its memory to the user's keys.
    if (memory !== "user" && !isInside(dirname(file), realPath(file)))
      throw new Error("it is a link that leaves its folder");
    const whole = readText(file) ?? "";
    const { content, firstLineExceedsLimit } = truncateHead(whole, MEMORY_CAP);
    const text = firstLineExceedsLimit ? whole.slice(0, MEMORY_CAP.maxBytes / 3).toWellFormed() : content;
    return { file, folder: dirname(file), text: text.trim() };
  } catch (error) {
    warn(`The memory ${file} is left out: ${(error as Error).message}.`);
    return undefined;
  }
}

export function preloadSkills(
  agent: Agent,
  skills: readonly Skill[],
  warn: (problem: string) => void,
): AgentLayer["skills"] {
  return agent.skills.flatMap((name) => {
    try {
      const skill = skillNamed(skills, name);
      const text = skill && readText(skill.filePath);
      if (!skill || text === undefined) throw new Error("there is no such skill");
      return [{ name: skill.name, baseDir: skill.baseDir, text: stripFrontmatter(text).trim() }];
    } catch (error) {
      warn(`${agent.file}: the skill "${name}" is not preloaded: ${(error as Error).message}.`);
      return [];
    }
  });
}

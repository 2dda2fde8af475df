// What a model reads about agents and their models.

import type { Agent } from "../data/agent.ts";
import { clip, near } from "../wording.ts";

export function agentList(agents: readonly Agent[]): string {
  const listed = agents.filter((agent) => agent.enabled && !agent.refusal);
  const line = ({ name, description }: Agent): string => `- ${name}${description && `: ${clip(description, 160)}`}`;
  return listed.length > 0 ? ["Agents:", ...listed.map(line)].join("\n") : "";
}

export const agentRefusals = {
  switchedOff: (tool: string): string =>
    `${tool} is switched off in your parent's session, and so for you. Say in your result what you could not do.`,
  unknownAgent: (name: string, names: string[]): string =>
    `Unknown agent "${name}".${near(names)} Leave agent out for a fork.`,
  brokenAgent: (name: string, problem: string): string => `The agent "${name}" cannot run. ${problem}`,
  unknownModel: (name: string, names: string[]): string =>
    `Unknown or unavailable model "${name}".${near(names)} Leave model out to use your own.`,
};

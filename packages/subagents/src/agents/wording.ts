// What a model reads about agents and their models.

import type { Agent } from "../data/agent.ts";
import { clip, near } from "../wording.ts";

const LIST_CAP = 4000;
/** Of the cap, what is kept for saying that there are more agents, and for their names. */
const REST_CAP = 700;
const DESCRIPTION_CAP = 1000;

/** The agents in the prompt, each with its whole description, for as many as fit. */
export function agentList(agents: readonly Agent[]): string {
  const offered = agents.filter((agent) => agent.enabled && !agent.refusal && !agent.userOnly);
  if (offered.length === 0) return "";
  const whole = ["Agents:", ...offered.map((agent) => entry(agent, LIST_CAP))];
  if (countThatFit(whole, LIST_CAP) === whole.length) return whole.join("\n");
  const ranked = offered.toSorted((a, b) => rank(a) - rank(b));
  const lines = ["Agents:", ...ranked.map((agent) => entry(agent, DESCRIPTION_CAP))];
  if (countThatFit(lines, LIST_CAP) === lines.length) return lines.join("\n");
  const shown = countThatFit(lines, LIST_CAP - REST_CAP);
  const rest = ranked.slice(shown - 1).map(({ name }) => `${name},`);
  const hint = `${rest.length} more are not described here. To search them, call subagent with agent: "?" and some keywords. They include:`;
  const names = rest.slice(0, countThatFit(rest, REST_CAP - hint.length - 1));
  return [...lines.slice(0, shown), [hint, ...names].join(" ").replace(/,$| They include:$/, "")].join("\n");
}

/** The built-in agents, the project's, those in Pi's own folder, and last those that were written for another program. */
function rank({ source, file }: Agent): number {
  return ["built-in", "project", "user"].indexOf(source) * 2 + Number(/[\\/]\.claude[\\/]agents[\\/]/.test(file));
}

function countThatFit(parts: string[], cap: number): number {
  let used = 0;
  const over = parts.findIndex((part) => {
    // A `<` may be sent as `&lt;`.
    used += part.replaceAll("<", "&lt;").length + 1;
    return used > cap;
  });
  return over < 0 ? parts.length : over;
}

function entry({ name, description }: Agent, cap: number): string {
  return `- ${name}${description && `: ${whenToUse(description, cap)}`}`;
}

/** Without Claude Code's sample dialogues. Past `cap`, the first sentence and those that say when to use the agent. */
function whenToUse(description: string, cap: number): string {
  const plain = clip(description.replaceAll("\\n", " "), 20_000);
  const text = clip(plain.replace(/(Examples?: ?)?(- )?<example>.*?(<\/example>|$)/gi, ""), 20_000) || plain;
  if (text.length <= cap) return text;
  const [first = "", ...others] = text.split(/(?<=[.!?]) /);
  const when = others.filter((sentence) => /\b(use[ds]?|when(ever)?|invoke[ds]?|proactively)\b/i.test(sentence));
  return clip(when.length > 0 ? [clip(first, cap / 2), ...when].join(" ") : text, cap);
}

export const agentRefusals = {
  switchedOff: (tool: string): string =>
    `${tool} is switched off in your parent's session, and so for you. Say in your result what you could not do.`,
  unknownAgent: (name: string, names: string[], found: Agent[]): string =>
    [
      name.startsWith("?")
        ? `Nothing was started. ${found.length > 0 ? "Call again with one of these as agent." : "No agent has those words."}`
        : `Unknown agent "${clip(name, 100)}".${near(names)} Leave agent out for a fork.`,
      ...found.map((agent) => entry(agent, 400)),
    ].join("\n"),
  turnedOff: (name: string): string => `The agent "${name}" is turned off. The user can turn it on in /agents.`,
  brokenAgent: (name: string, problem: string): string => `The agent "${name}" cannot run. ${problem}`,
  noTools: (file: string, notes: string[]): string =>
    `${file}: it gets none of its tools. ${clip(notes.join("; "), 600)}.`,
  unknownModel: (name: string, names: string[]): string =>
    `Unknown or unavailable model "${name}".${near(names)} Leave model out to use your own.`,
};

export const choiceNotices = {
  lostHistory: (cause: string): string =>
    `This subagent did not see your conversation, because ${cause}. It had only the task. To send the conversation all the same, uncached, pass context: "fork".`,
  otherModel: (model: string): string => `it ran on another model, ${model}`,
  portable: 'the setting promptInheritance is "portable"',
  outside: "its cwd is outside the project",
  keptThinking: (asked: string, kept: string): string =>
    `It ran at your thinking level, ${kept}: at ${asked} it would have lost the cached conversation. For another level, pass a context too.`,
  thinkingCost: (level: string, isCertain: boolean, tokens: number | undefined): string =>
    `Its thinking level, ${level}, is not yours, so it ${isCertain ? "paid" : "may have paid"} for your conversation${tokens ? ` (${tokens} tokens)` : ""} uncached.`,
};

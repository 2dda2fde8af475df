import type { AutocompleteItem, AutocompleteSuggestions } from "@earendil-works/pi-tui";
import { agentKey } from "../data/agent.ts";
import type { Parent } from "../pi/parent.ts";
import { oneLine } from "../wording.ts";

/** `@` is also how people name files, which a long list of agents would push out of sight. */
const MENTIONS_SHOWN = 4;

/** For `/run`, while its first word is being typed. */
export function agentCompletions(parent: Parent, typed: string): AutocompleteItem[] | null {
  if (/\s/.test(typed)) return null;
  return agentsStartingWith(parent, typed).map((item) => ({ ...item, value: `${item.value} ` }));
}

/** Puts agents before Pi's files when a prompt starts with `@` and a letter. */
export function withAgents(
  parent: Parent,
  prefix: string,
  files: AutocompleteSuggestions | null,
): AutocompleteSuggestions | null {
  if (files && files.prefix !== prefix) return files;
  const agents = agentsStartingWith(parent, prefix.slice(1))
    .slice(0, MENTIONS_SHOWN)
    .map(({ value, label, description }) => ({ value: `@${value}`, label, description: `agent: ${description}` }));
  return agents.length > 0 ? { prefix, items: [...agents, ...(files?.items ?? [])] } : files;
}

function agentsStartingWith(parent: Parent, typed: string): AutocompleteItem[] {
  return parent
    .agentsFor("user")
    .filter(({ name, enabled, refusal }) => enabled && !refusal && agentKey(name).startsWith(typed.toLowerCase()))
    .map(({ name, description }) => {
      const value = oneLine(agentKey(name));
      return { value, label: value, description: oneLine(description) };
    });
}

import type { AutocompleteItem, AutocompleteProvider } from "@earendil-works/pi-tui";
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
export function withAgentMentions(files: AutocompleteProvider, parent: () => Parent): AutocompleteProvider {
  return {
    triggerCharacters: files.triggerCharacters,
    applyCompletion: (...args) => files.applyCompletion(...args),
    shouldTriggerFileCompletion: (...args) => files.shouldTriggerFileCompletion?.(...args) ?? true,
    async getSuggestions(lines, line, column, options) {
      const found = await files.getSuggestions(lines, line, column, options);
      const prefix = line === 0 ? (lines[0] ?? "").slice(0, column) : "";
      if (!/^@[^\s/]+$/.test(prefix) || (found && found.prefix !== prefix)) return found;
      const agents = agentsStartingWith(parent(), prefix.slice(1))
        .slice(0, MENTIONS_SHOWN)
        .map(({ value, label, description }) => ({ value: `@${value}`, label, description: `agent: ${description}` }));
      return agents.length > 0 ? { prefix, items: [...agents, ...(found?.items ?? [])] } : found;
    },
  };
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

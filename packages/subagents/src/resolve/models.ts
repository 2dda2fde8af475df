import type { ThinkingLevel } from "@earendil-works/pi-agent-core";
import type { Api, Model } from "@earendil-works/pi-ai";
import { agentRefusals } from "../agents/wording.ts";
import { fullName, THINKING_LEVELS } from "../data/models.ts";
import { nearest } from "../data/nearest.ts";

export interface ModelChoice {
  model: Model<Api>;
  thinking?: ThinkingLevel;
  /** Set when an agent file's short name matched nothing. */
  note?: string;
}

/** Finds `provider/id`, an id, or a short name such as `sonnet`, each with an optional `:level`. */
export function chooseModel(
  wanted: { name: string; from: "call" | "file" },
  parent: Model<Api>,
  available: Model<Api>[],
): ModelChoice {
  const thinking = THINKING_LEVELS.find((level) => wanted.name.toLowerCase().endsWith(`:${level}`));
  const name = thinking ? wanted.name.slice(0, -thinking.length - 1) : wanted.name;
  const model = find(name.toLowerCase(), parent, available);
  if (model) return { model, thinking };
  if (wanted.from === "file" && !name.includes("/")) {
    return { model: parent, thinking, note: `the model "${name}" is not available, so it runs on the parent's` };
  }
  throw new Error(agentRefusals.unknownModel(name, nearest(name, available.map(fullName))));
}

function find(name: string, parent: Model<Api>, available: Model<Api>[]): Model<Api> | undefined {
  if (name === "inherit") return parent;
  // The parent's own model, then its provider's, then the highest version.
  const ranked = available.toSorted(
    (a, b) =>
      Number(b.provider === parent.provider) - Number(a.provider === parent.provider) ||
      undated(b.id).localeCompare(undated(a.id), "en", { numeric: true }),
  );
  const words = (text: string): string => `-${text.toLowerCase().replace(/[^a-z0-9]+/g, "-")}-`;
  const tests: ((model: Model<Api>) => boolean)[] = [
    (model) => fullName(model).toLowerCase() === name,
    (model) => model.id.toLowerCase() === name || model.name.toLowerCase() === name,
    (model) => !name.includes("/") && words(model.id).includes(words(name)),
  ];
  for (const test of tests) {
    const found = [parent, ...ranked].find(test);
    if (found) return found;
  }
  return undefined;
}

const undated = (id: string): string => id.replace(/-\d{8}$/, "");

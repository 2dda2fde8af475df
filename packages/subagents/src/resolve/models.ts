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

/** Finds `provider/id`, an id, or a short name such as `sonnet`, each with an optional `:level`. Of a list, the first that is there. */
export function chooseModel(
  wanted: { name: string; from: "call" | "file" },
  parent: Model<Api>,
  available: Model<Api>[],
): ModelChoice {
  const entries = wanted.name.split(/[,|]/).map((written) => {
    const entry = written.replace(/^[\s"']+|[\s"']+$/g, "");
    // opencode writes `#high`.
    const thinking = THINKING_LEVELS.find((level) => new RegExp(`[:#]${level}$`, "i").test(entry));
    return { name: thinking ? entry.slice(0, -thinking.length - 1) : entry, thinking };
  });
  for (const { name, thinking } of entries) {
    const model = find(name.toLowerCase(), parent, available);
    if (model) return { model, thinking };
  }
  const name = entries.map((entry) => entry.name).join(", ");
  const short = entries.find((entry) => !entry.name.includes("/"));
  if (wanted.from === "file" && short) {
    const note = `the model "${name}" is not available, so it runs on the parent's`;
    return { model: parent, thinking: short.thinking, note };
  }
  throw new Error(agentRefusals.unknownModel(name, nearest(name, available.map(fullName))));
}

function find(written: string, parent: Model<Api>, available: Model<Api>[]): Model<Api> | undefined {
  if (written === "inherit" || written === "default") return parent;
  // Copilot adds the vendor, as in `Claude Sonnet 4.5 (copilot)`.
  const name = written.replace(/\s*\([^()]*\)$/, "");
  const isNamed = (model: Model<Api>): boolean => [name, written].includes(model.name.toLowerCase());
  const tests: ((model: Model<Api>) => boolean)[] = [
    (model) => fullName(model).toLowerCase() === name,
    (model) => model.id.toLowerCase() === name,
    (model) => isNamed(model) || (!name.includes("/") && words(model.id).includes(words(name))),
  ];
  const own = partsOf(parent.id);
  // The first line on which two models differ decides, and the higher number wins.
  const merits = (model: Model<Api>): number[] => {
    const { path, region, base } = partsOf(model.id);
    const isOwnProvider = model.provider === parent.provider;
    return [
      !isOwnProvider || region === own.region,
      isNamed(model) || (/\d/.test(name) && words(base).endsWith(words(name))),
      model === parent,
      isOwnProvider,
      region === "global.",
      path === own.path,
      // The plain variant: not `:batch`, `-fast` or `-mini`.
      -(base.match(/\b[a-z]{2,}\b/g)?.length ?? 0),
    ].map(Number);
  };
  const byMerit = (a: Model<Api>, b: Model<Api>): number => {
    const others = merits(b);
    const lead = merits(a).map((merit, at) => (others[at] ?? 0) - merit);
    return lead.find(Boolean) ?? versionOf(b).localeCompare(versionOf(a), "en", { numeric: true });
  };
  for (const test of tests) {
    const [best] = [parent, ...available].filter(test).sort(byMerit);
    if (best) return best;
  }
  return undefined;
}

/** A gateway's `vendor/`, Bedrock's `eu.`, and the rest without its date. */
function partsOf(id: string): { path: string; region: string; base: string } {
  const [, path = "", region = "", rest = ""] =
    /^(.*\/)?([a-z-]+\.(?=[a-z0-9-]+\.[a-z]))?(.*)$/s.exec(id.toLowerCase()) ?? [];
  return { path, region, base: rest.replace(/-(\d{8}|\d{4}-\d\d-\d\d)\b|-v\d+(:\d+)?$/g, "") };
}

const words = (text: string): string => `-${text.toLowerCase().replace(/[^a-z0-9]+/g, "-")}-`;
const versionOf = ({ id }: Model<Api>): string => partsOf(id).base.match(/\d+/g)?.join("-") ?? "";

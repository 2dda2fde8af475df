/** The three layers of a system prompt in their order, each with its sections in theirs. */
export const LAYERS = {
  /** The same for a parent and all its children: a child sends it first, unchanged. */
  inherited: ["preamble", "docs", "addendum", "project_context"],
  /** May differ between sessions. Sections that this table does not name follow these. */
  session: ["skills", "model", "cwd", "tools", "rules"],
  /** Children only. */
  agent: ["active_agent", "environment", "agent_instructions", "memory", "preloaded_skills"],
} as const;

export type Layer = keyof typeof LAYERS;

export function layerOf(section: string): Layer {
  const has = (names: readonly string[]): boolean => names.includes(section);
  return has(LAYERS.inherited) ? "inherited" : has(LAYERS.agent) ? "agent" : "session";
}

/** Sorts section names by the table. Those that it does not name keep their order. */
export function inLayerOrder(names: string[]): string[] {
  const session = names.filter((name) => layerOf(name) === "session");
  const order = new Set([...LAYERS.inherited, ...LAYERS.session, ...session, ...LAYERS.agent]);
  return [...order].filter((name) => names.includes(name));
}

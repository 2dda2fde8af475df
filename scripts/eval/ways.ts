import { type Errand, READING, SEARCHING } from "./errands.ts";

export interface Way {
  name: string;
  errands: Errand[];
  /** The parent's arguments to `subagent`, beside the task. The control has none: the user asks the model itself. */
  call?: { context?: string; agent?: string };
  briefAs?: string;
}

/** In the order in which they run. */
export const WAYS: Way[] = [
  { name: "control", errands: READING },
  { name: "fork", errands: READING, call: {} },
  { name: "shared", errands: READING, call: { context: "shared" } },
  { name: "explore", errands: SEARCHING, call: { agent: "explore" } },
  { name: "fork-user-message", errands: READING, call: {}, briefAs: "user-message" },
  { name: "fork-tool-result", errands: READING, call: {}, briefAs: "tool-result" },
];

export function waysNamed(names: string[] | undefined): Way[] {
  return [...new Set(names ?? WAYS.map(({ name }) => name))].map((name) => {
    const way = WAYS.find((known) => known.name === name);
    if (!way) throw new Error(`No way is named "${name}". The ways: ${WAYS.map((known) => known.name).join(", ")}.`);
    return way;
  });
}

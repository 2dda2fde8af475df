export const MODES = {
  default: "the rules decide",
  "accept-edits": "writes inside the project stop asking",
  "read-only": "whatever is not known to only read is denied",
  yolo: "what would ask is allowed; denials stay",
  sandbox: "edits pass, and commands run confined instead of asking",
} as const;

export type Mode = keyof typeof MODES;

export const MODE_NAMES = Object.keys(MODES) as Mode[];

const STRICTEST_FIRST: Mode[] = ["read-only", "default", "accept-edits", "sandbox", "yolo"];

/** Yolo is left out: passing through it would allow every question that is waiting. */
const CYCLE: Mode[] = ["default", "accept-edits", "sandbox", "read-only"];

/** Takes `acceptEdits` and `readonly` too. */
export function parseMode(text: unknown): Mode | undefined {
  const letters = (name: unknown): string => `${name}`.toLowerCase().replace(/[-_ ]/g, "");
  return MODE_NAMES.find((mode) => letters(mode) === letters(text));
}

export const stricterMode = (one: Mode, other: Mode): Mode =>
  STRICTEST_FIRST.find((mode) => mode === one || mode === other) ?? one;

export const nextMode = (mode: Mode): Mode => CYCLE[CYCLE.indexOf(mode) + 1] ?? "default";

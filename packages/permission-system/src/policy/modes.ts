export const MODES = {
  default: "the rules decide",
  "accept-edits": "writes inside the project stop asking",
  "read-only": "whatever is not known to only read is denied",
  yolo: "what would ask is allowed; denials stay",
} as const;

export type Mode = keyof typeof MODES;

export const MODE_NAMES = Object.keys(MODES) as Mode[];

/** Takes `acceptEdits` and `readonly` too. */
export function parseMode(text: unknown): Mode | undefined {
  const letters = (name: unknown): string => `${name}`.toLowerCase().replace(/[-_ ]/g, "");
  return MODE_NAMES.find((mode) => letters(mode) === letters(text));
}

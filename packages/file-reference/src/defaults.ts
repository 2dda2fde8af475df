// The settings of a user who has written none, which need no parser and no schema.
export const DEFAULTS = { maxFileBytes: 256 * 1024, maxTotalBytes: 1024 * 1024, maxFiles: 200 };

/** What `discover` can turn off. */
export const KINDS = {
  user: "~/.claude/CLAUDE.md and ~/.claude/rules/.",
  project: ".claude/CLAUDE.md.",
  local: "CLAUDE.local.md.",
  rules: "Rules without paths.",
  pathRules: "Rules with paths, when a tool call touches a file that matches.",
  subfolders: "A subfolder's instructions, when a tool call touches a file in it.",
  hiddenWarning: "The warning that an AGENTS.md hides the CLAUDE.md beside it.",
};
export const KIND_NAMES = Object.keys(KINDS) as (keyof typeof KINDS)[];

export type Limits = typeof DEFAULTS;
export type Kinds = Record<keyof typeof KINDS, boolean>;

export interface Settings {
  limits: Limits;
  kinds: Kinds;
}

export function defaultSettings(): Settings {
  return { limits: { ...DEFAULTS }, kinds: Object.fromEntries(KIND_NAMES.map((name) => [name, true])) as Kinds };
}

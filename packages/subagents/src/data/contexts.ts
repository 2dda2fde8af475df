export interface Flags {
  history: boolean;
  projectContext: boolean;
  skills: boolean;
  addendum: boolean;
}

export interface Context extends Flags {
  /** `brief` keeps the parent's head. The others give the child its own, with the role in the system text. */
  role: "brief" | "wrapped" | "unwrapped" | "base" | "alone";
}

const full = { history: false, projectContext: true, skills: true, addendum: true };
const bare = { history: false, projectContext: false, skills: false, addendum: false };

export const CONTEXTS = {
  fork: { ...full, history: true, role: "brief" },
  shared: { ...full, role: "brief" },
  focused: { ...full, addendum: false, role: "brief" },
  append: { ...full, role: "wrapped" },
  replace: { ...full, role: "unwrapped" },
  scoped: { ...bare, projectContext: true, role: "base" },
  isolated: { ...bare, role: "alone" },
} satisfies Record<string, Context>;

export type ContextName = keyof typeof CONTEXTS;

export const CONTEXT_ALIASES: Record<string, ContextName> = { legacy: "shared", inherit: "shared" };

export function contextNamed(name: string): ContextName | undefined {
  const key = name.toLowerCase();
  if (Object.hasOwn(CONTEXTS, key)) return key as ContextName;
  return Object.hasOwn(CONTEXT_ALIASES, key) ? CONTEXT_ALIASES[key] : undefined;
}

const SECTIONS = [
  ["projectContext", "project_context"],
  ["skills", "skills"],
  ["addendum", "addendum"],
] as const;

export interface ContextChoice {
  /** Asked for by the call, the agent's file or the settings. */
  asked?: ContextName;
  named: boolean;
  flags: Partial<Flags>;
  /** Another model, a portable prompt or a folder outside the project. */
  headDiffers: boolean;
  /** The sections of the parent's prompt, where they are known. To remove one that is absent changes nothing. */
  sections?: Record<string, unknown>;
}

/** Picks the row and applies the single flags. A row that cannot keep the parent's head gets `append`'s. */
export function chooseContext({
  asked,
  named,
  flags,
  headDiffers,
  sections,
}: ContextChoice): Context & { name: ContextName } {
  const name = asked ?? (named ? "shared" : "fork");
  const row: Context = CONTEXTS[name];
  const context = { ...row, ...flags, name };
  const losesSection = SECTIONS.some(
    ([flag, section]) => row[flag] && !context[flag] && (!sections || sections[section]),
  );
  if (row.role !== "brief" || !(headDiffers || losesSection)) return context;
  const history = context.history && (asked === "fork" || flags.history === true);
  return { ...context, history, role: "wrapped", name: history ? "fork" : "append" };
}

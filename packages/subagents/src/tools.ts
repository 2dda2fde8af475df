import type {
  AgentToolResult,
  AgentToolUpdateCallback,
  ExtensionAPI,
  ExtensionToolContext,
  ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import { type Static, Type } from "typebox";
import { CONTEXTS, contextNamed } from "./resolve/contexts.ts";
import { renderCall, renderRun } from "./views/row.ts";
import { ABOUT, refusals } from "./wording.ts";

export const THINKING_LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;

const optionalText = (description?: string) => Type.Optional(Type.String(description ? { description } : {}));
const optionalFlag = (description?: string) => Type.Optional(Type.Boolean(description ? { description } : {}));
// A plain enum, since Google's API takes no union of constants.
const optionalChoice = <Name extends string>(names: readonly Name[], description?: string) =>
  Type.Optional(Type.Unsafe<Name>({ type: "string", enum: names, ...(description ? { description } : {}) }));
const anyObject = (description: string) => Type.Unsafe<Record<string, unknown>>({ type: "object", description });

const PARAMETERS = {
  subagent: Type.Object({
    task: Type.String(),
    name: optionalText(ABOUT.name),
    agent: optionalText(),
    context: optionalChoice(Object.keys(CONTEXTS), ABOUT.context),
    background: optionalFlag(ABOUT.background),
    model: optionalText(),
    thinking: optionalChoice(THINKING_LEVELS),
    cwd: optionalText(),
    worktree: optionalFlag(ABOUT.worktree),
    isolation: optionalChoice(["process"]),
    timeout: Type.Optional(Type.Number({ description: ABOUT.timeout })),
    maxTurns: Type.Optional(Type.Integer()),
    resume: optionalText(ABOUT.resume),
    schema: Type.Optional(anyObject(ABOUT.schema)),
  }),
  get_subagent_result: Type.Object({ id: optionalText(ABOUT.id), wait: optionalFlag() }),
  steer_subagent: Type.Object({
    id: Type.String({ description: ABOUT.id }),
    message: optionalText(),
    stop: optionalFlag(),
  }),
  ask_parent: Type.Object({ question: Type.String() }),
  notify_parent: Type.Object({ message: Type.String() }),
  call_tool: Type.Object({ name: Type.String(), args: Type.Optional(anyObject(ABOUT.args)) }),
};

type ToolName = keyof typeof PARAMETERS;
export type Args<Name extends ToolName> = Static<(typeof PARAMETERS)[Name]>;

export interface Call<Name extends ToolName> {
  id: string;
  args: Args<Name>;
  signal: AbortSignal | undefined;
  onUpdate: AgentToolUpdateCallback | undefined;
  ctx: ExtensionToolContext;
}

export const PARENT_TOOLS: readonly string[] = ["subagent", "get_subagent_result", "steer_subagent"];
export const CHILD_TOOLS: readonly string[] = ["ask_parent", "notify_parent", "call_tool"];

const Outcome = Type.Object({
  id: Type.String(),
  status: Type.String(),
  text: Type.String(),
  data: Type.Optional(Type.Unknown()),
});

const EXTRAS: Partial<Record<ToolName, Partial<ToolDefinition>>> = {
  subagent: { outputSchema: Outcome, prepareArguments: tidyCall, renderCall, renderResult: renderRun },
  get_subagent_result: { outputSchema: Outcome },
};

/** Declares all six tools, the same in parent and child. One with no handler in this role says what to do instead. */
export function registerTools(
  pi: ExtensionAPI,
  handlers: { [Name in ToolName]?: (call: Call<Name>) => Promise<AgentToolResult<unknown>> },
): void {
  for (const name of Object.keys(PARAMETERS) as ToolName[]) {
    const forChildren = CHILD_TOOLS.includes(name);
    pi.registerTool({
      name,
      label: name,
      description: ABOUT[name],
      parameters: PARAMETERS[name],
      exposure: forChildren ? "model-only" : "direct",
      ...EXTRAS[name],
      execute(id, args, signal, onUpdate, ctx) {
        const handler = handlers[name];
        if (!handler) throw new Error(forChildren ? refusals.notAChild(name) : refusals.cannotDelegate);
        return handler({ id, args: args as never, signal, onUpdate, ctx });
      },
    });
  }
}

/** Small models fill optional parameters with null or "", and write a schema as a string. */
function tidyCall(raw: unknown): Record<string, unknown> {
  const given = Object.entries(raw ?? {}).filter(([key, value]) => key === "task" || (value !== null && value !== ""));
  const args = Object.fromEntries(given);
  if (typeof args.context === "string") args.context = contextNamed(args.context) ?? args.context;
  try {
    if (typeof args.schema === "string") args.schema = JSON.parse(args.schema);
  } catch {
    // Pi's validation names the parameter.
  }
  return args;
}

export function textResult(text: string): AgentToolResult<undefined> {
  return { content: [{ type: "text", text }], details: undefined };
}

import type {
  AgentToolResult,
  AgentToolUpdateCallback,
  ExtensionAPI,
  ExtensionToolContext,
  ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import { type Static, Type } from "typebox";
import { CONTEXTS, contextNamed } from "./data/contexts.ts";
import { THINKING_LEVELS } from "./data/models.ts";
import { CHILD_TOOLS } from "./data/tools.ts";
import { ABOUT, refusals } from "./wording.ts";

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
type Args<Name extends ToolName> = Static<(typeof PARAMETERS)[Name]>;

export interface Call<Name extends ToolName> {
  id: string;
  args: Args<Name>;
  signal: AbortSignal | undefined;
  onUpdate: AgentToolUpdateCallback | undefined;
  ctx: ExtensionToolContext;
}

const Outcome = Type.Object({
  id: Type.String(),
  status: Type.String(),
  text: Type.String(),
  data: Type.Optional(Type.Unknown()),
});

const EXTRAS: Partial<Record<ToolName, Partial<ToolDefinition>>> = {
  subagent: { outputSchema: Outcome, prepareArguments: tidyCall },
  get_subagent_result: { outputSchema: Outcome },
};

/** Declares all six tools, the same in parent and child. A tool with no handler says what to do instead. */
export function registerTools(
  pi: ExtensionAPI,
  handlers: { [Name in ToolName]?: (call: Call<Name>) => Promise<AgentToolResult<unknown>> },
  renderers: Pick<ToolDefinition, "renderCall" | "renderResult"> = {},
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
      ...(name === "subagent" && renderers),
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

import { absolute, looksLikePath, MAX_PATH, toolPath } from "../disk/paths.ts";
import { isSecret, PLUMBING_TOOLS } from "../policy/builtin.ts";
import { commandChecks, foreignShellChecks } from "./commands.ts";
import { fileChecks, nameCheck } from "./files.ts";
import { deniedOutright, FILE_TOOLS, isShellTool, type Tool, toolCheck } from "./tools.ts";
import { APPLIES, type Check, type JudgeContext, type Verdict, verdictOf } from "./verdict.ts";

export interface Call {
  tool: Tool;
  input: Record<string, unknown>;
}

/** Allows, asks about or denies one tool call. It reads the disk, and changes nothing. */
export async function judge(call: Call, context: JudgeContext): Promise<Verdict> {
  return judgeSync(call, context);
}

/** The same verdict, for a caller that has no event loop to keep free. */
export function judgeSync(call: Call, context: JudgeContext): Verdict {
  const rule = deniedOutright(call.tool, context.policy);
  if (rule) return { action: "deny", findings: [{ action: "deny", subject: call.tool.name, by: rule }] };
  return verdictOf(checksOf(call, context), context);
}

function checksOf({ tool, input }: Call, context: JudgeContext): Check[] {
  const { name } = tool;
  const { workspace, policy } = context;
  const access = FILE_TOOLS.get(name);
  if (access)
    return fileChecks(toolPath(textOf(input, "path", "."), workspace, name === "read"), access, context, name);

  if (isShellTool(name, policy)) {
    const { commandArgument = "command", workdirArgument } = policy.shellTools[name] ?? {};
    const cwd = workdirArgument ? toolPath(textOf(input, workdirArgument, "."), workspace, false) : workspace.cwd;
    const own =
      name === "bash"
        ? []
        : [
            {
              ...toolCheck(tool, {}),
              appliesTo: APPLIES.named,
              otherwise: { action: "allow", by: "unrestricted" } as const,
              changes: false,
            },
          ];
    return [...own, ...commandChecks(textOf(input, commandArgument), cwd, context)];
  }
  if (name === "powershell") {
    const command = textOf(input, "command");
    const words = command
      .slice(0, 10_000)
      .replaceAll("\\", "/")
      .split(/[\s;|&(){}<>,'"]+/);
    const paths = words
      .filter((word) => looksLikePath(workspace.cwd, word))
      .map((word) => absolute(workspace.cwd, word));
    return [...foreignShellChecks(name, command), ...paths.flatMap((path) => fileChecks(path, "mention", context))];
  }
  if (name === "subagent") return [agentCheck(input)];
  return [toolCheck(tool, input), ...(PLUMBING_TOOLS.has(name) ? [] : pathChecks({ tool, input }, context))];
}

function textOf(input: Call["input"], key: string, whenAbsent?: string): string {
  const value = input[key] ?? whenAbsent;
  if (typeof value !== "string") throw new Error(`"${key}" must be a string`);
  return value;
}

function agentCheck(input: Call["input"]): Check {
  const agent = (textOf(input, "agent", "").trim() || "general-purpose").toLowerCase();
  // Agents are looked up without regard to case.
  return { ...nameCheck("subagent", agent), ignoresCase: true };
}

const PATH_KEY = /^(paths?|files?|file_?(paths?|name)|dir(ectory)?|source|destination)$/i;

/** Another tool's arguments may name files. Those that lead nowhere on this machine are taken for something else. */
function pathChecks({ tool, input }: Call, context: JudgeContext): Check[] {
  const { workspace } = context;
  const nested = [input.arguments, input.args].filter((inner) => typeof inner === "object" && inner !== null);
  const words = [input, ...nested].flatMap((object) =>
    Object.entries(object).flatMap(([key, value]) => (PATH_KEY.test(key) ? value : [])),
  );
  return words.flatMap((word) => {
    if (typeof word !== "string" || word.length > MAX_PATH || /^\w+:\/\/[^/]/.test(word)) return [];
    const path = toolPath(word, workspace, false);
    if (word.startsWith("/") && !looksLikePath(workspace.cwd, path.replace(/\s.*/s, "")) && !isSecret(workspace, path))
      return [];
    return fileChecks(path, tool.annotations?.readOnlyHint ? "read" : "mention", context);
  });
}

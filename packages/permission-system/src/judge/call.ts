import { absolute, looksLikePath, MAX_PATH, toolPath } from "../disk/paths.ts";
import { isSecret, PLUMBING_TOOLS } from "../policy/builtin.ts";
import { commandChecks, foreignShellChecks } from "./commands.ts";
import { fileChecks, nameCheck } from "./files.ts";
import { deniedOutright, FILE_TOOLS, isShellTool, type Tool, toolCheck } from "./tools.ts";
import { type Check, HEEDS, type Situation, type Verdict, verdictOf } from "./verdict.ts";

export interface Call {
  tool: Tool;
  input: Record<string, unknown>;
}

/** Allows, asks about or denies one tool call. It reads the disk, and changes nothing. */
export function judge(call: Call, situation: Situation): Verdict {
  const rule = deniedOutright(call.tool, situation.policy);
  if (rule) return { action: "deny", findings: [{ action: "deny", subject: call.tool.name, by: rule }] };
  return verdictOf(checksOf(call, situation), situation);
}

function checksOf({ tool, input }: Call, situation: Situation): Check[] {
  const { name } = tool;
  const { place, policy } = situation;
  const access = FILE_TOOLS.get(name);
  if (access) return fileChecks(toolPath(textOf(input, "path", "."), place, name === "read"), access, situation, name);

  if (isShellTool(name, policy)) {
    const { commandArgument = "command", workdirArgument } = policy.shellTools[name] ?? {};
    const cwd = workdirArgument ? toolPath(textOf(input, workdirArgument, "."), place, false) : place.cwd;
    const own =
      name === "bash"
        ? []
        : [
            {
              ...toolCheck(tool, {}),
              heeds: HEEDS.named,
              otherwise: { action: "allow", by: "unrestricted" } as const,
              changes: false,
            },
          ];
    return [...own, ...commandChecks(textOf(input, commandArgument), cwd, situation)];
  }
  if (name === "powershell") {
    const command = textOf(input, "command");
    const words = command
      .slice(0, 10_000)
      .replaceAll("\\", "/")
      .split(/[\s;|&(){}<>,'"]+/);
    const paths = words.filter((word) => looksLikePath(place.cwd, word)).map((word) => absolute(place.cwd, word));
    return [...foreignShellChecks(name, command), ...paths.flatMap((path) => fileChecks(path, "mention", situation))];
  }
  if (name === "subagent") return [agentCheck(input)];
  return [toolCheck(tool, input), ...(PLUMBING_TOOLS.has(name) ? [] : pathChecks({ tool, input }, situation))];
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
function pathChecks({ tool, input }: Call, situation: Situation): Check[] {
  const { place } = situation;
  const nested = [input.arguments, input.args].filter((inner) => typeof inner === "object" && inner !== null);
  const words = [input, ...nested].flatMap((object) =>
    Object.entries(object).flatMap(([key, value]) => (PATH_KEY.test(key) ? value : [])),
  );
  return words.flatMap((word) => {
    if (typeof word !== "string" || word.length > MAX_PATH || /^\w+:\/\/[^/]/.test(word)) return [];
    const path = toolPath(word, place, false);
    if (word.startsWith("/") && !looksLikePath(place.cwd, path.replace(/\s.*/s, "")) && !isSecret(place, path))
      return [];
    return fileChecks(path, tool.annotations?.readOnlyHint ? "read" : "mention", situation);
  });
}

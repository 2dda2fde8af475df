import { absolute, looksLikePath, MAX_PATH, toolPath } from "../disk/paths.ts";
import { atOnce, inSlices, restarting, type Work } from "../disk/slices.ts";
import { isSecret, PLUMBING_TOOLS } from "../policy/builtin.ts";
import { policyFor } from "../policy/load.ts";
import { isRecord } from "../policy/rules.ts";
import type { Workspace } from "../policy/workspace.ts";
import type { Effect } from "../shell/effects.ts";
import { effectsOf } from "../shell/walk.ts";
import { effectChecks, foreignShellChecks } from "./commands.ts";

import { agentChecks, deniedOutright, FILE_TOOLS, shellCommandOf, type Tool, toolCheck } from "./tools.ts";
import {
  APPLIES,
  type Approval,
  type Check,
  type Finding,
  findingOf,
  type JudgeContext,
  PASSES,
  strictest,
  type Verdict,
} from "./verdict.ts";

export interface Call {
  tool: Tool;
  input: Record<string, unknown>;
  /** For a `subagent` call that resumes a run: the agent of that run. */
  resumedAgent?: string;
}

const lastVerdicts = new WeakMap<Workspace, Promise<unknown>>();

/** Allows, asks about or denies one tool call. It reads the disk, and changes nothing. */
export function judge(call: Call, context: JudgeContext): Promise<Verdict> {
  // A session's verdicts come in the order of its calls, so that its questions do.
  const verdict = Promise.resolve(lastVerdicts.get(context.workspace)).then(() => inSlices(judging(call, context)));
  lastVerdicts.set(
    context.workspace,
    verdict.catch(() => undefined),
  );
  return verdict;
}

/** The same verdict, for a caller that has no event loop to keep free. */
export function judgeSync(call: Call, context: JudgeContext): Verdict {
  return atOnce(judging(call, context));
}

function* judging(call: Call, given: JudgeContext): Work<Verdict> {
  let approvals: Approval[] | undefined;
  const policy = policyFor(call, given.policy);
  const context = { ...given, policy, approvals: () => (approvals ??= given.approvals()) };
  const rule = deniedOutright(call.tool, policy);
  if (rule) return { action: "deny", findings: [{ action: "deny", subject: call.tool.name, by: rule }] };
  const effects = yield* restarting(() => effectsOfCall(call, context));
  const checks = yield* effectChecks(effects, shellCommandOf(call, policy)?.command ?? "", context);
  const findings: Finding[] = [];
  for (const check of [...ownChecks(call, context), ...checks]) {
    findings.push(findingOf(check, context));
    yield;
  }
  return strictest(findings, context);
}

/** What any tool call does to the machine: the programs that it runs and the files that it touches. */
export function effectsOfCall(call: Call, { workspace, policy }: JudgeContext): Effect[] {
  const { tool, input } = call;
  const access = FILE_TOOLS.get(tool.name);
  if (access) {
    const path = toolPath(textOf(input, "path", "."), workspace, tool.name === "read");
    return [{ kind: "file", path, access, tool: tool.name }];
  }
  const shell = shellCommandOf(call, policy);
  if (!shell) return PLUMBING_TOOLS.has(tool.name) ? [] : namedFiles(call, workspace);
  const command = textOf(input, shell.argument);
  if (tool.name === "powershell") return filesInText(command, workspace.cwd);
  const cwd = shell.folder === undefined ? workspace.cwd : toolPath(shell.folder, workspace, false);
  return effectsOf(command, { cwd, startedIn: workspace.startedIn, home: workspace.home });
}

/** The checks of the tool itself. Those of Pi's file tools and of bash are among the checks of their effects. */
function ownChecks(call: Call, context: JudgeContext): Check[] {
  const { tool, input } = call;
  if (tool.name === "bash" || FILE_TOOLS.has(tool.name)) return [];
  if (tool.name === "subagent") return agentChecks(input, call.resumedAgent);
  const shell = shellCommandOf(call, context.policy);
  if (tool.name === "powershell") return foreignShellChecks(tool.name, shell?.command ?? "", context);
  const check = toolCheck(tool, input, context.workspace);
  // Other packages start agents through a tool of another name.
  if (!shell && typeof input.subagent_type === "string") return [check, ...agentChecks(input)];
  return [shell ? { ...check, appliesTo: APPLIES.named, otherwise: PASSES, changes: false } : check];
}

function textOf(input: Call["input"], key: string, whenAbsent?: string): string {
  const value = input[key] ?? whenAbsent;
  if (typeof value !== "string") throw new Error(`"${key}" must be a string`);
  return value;
}

/** The words that look like paths, in a command that is not parsed. */
function filesInText(command: string, cwd: string): Effect[] {
  return command
    .slice(0, 10_000)
    .replaceAll("\\", "/")
    .split(/[\s;|&(){}<>,'"]+/)
    .filter((word) => looksLikePath(cwd, word))
    .map((word) => ({ kind: "file", path: absolute(cwd, word), access: "mention" }));
}

const PATH_KEY = /^(paths?|files?|file_?(paths?|name)|dir(ectory)?|source|destination)$/i;

/** Another tool's arguments may name files. Those that lead nowhere on this machine are taken for something else. */
function namedFiles({ tool, input }: Call, workspace: Workspace): Effect[] {
  const words = [input, ...[input.arguments, input.args].map(parsed)]
    .filter(isRecord)
    .flatMap((object) => Object.entries(object).flatMap(([key, value]) => (PATH_KEY.test(key) ? value : [])));
  return words.flatMap((word): Effect[] => {
    if (typeof word !== "string" || word.length > MAX_PATH || /^\w+:\/\/[^/]/.test(word)) return [];
    const path = toolPath(word, workspace, false);
    const isRoute = word.startsWith("/") && !looksLikePath(workspace.cwd, path.replace(/\s.*/s, ""));
    if (isRoute && !isSecret(workspace, path)) return [];
    return [{ kind: "file", path, access: tool.annotations?.readOnlyHint ? "read" : "mention" }];
  });
}

/** The `mcp` proxy tool takes its target's arguments as JSON text. */
function parsed(value: unknown): unknown {
  try {
    return typeof value === "string" ? JSON.parse(value) : value;
  } catch {
    return undefined;
  }
}

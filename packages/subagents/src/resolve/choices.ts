import { statSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import type { Api, Model } from "@earendil-works/pi-ai";
import { parseArgs, type ToolInfo } from "@earendil-works/pi-coding-agent";
import { findProject, isInside, type Project, realPath } from "@pi-kin/prompt-sections/project";
import type { Agent } from "../agents/agent.ts";
import type { Parent } from "../parent/session.ts";
import { DEFAULTS, forProvider, LIMITS, type Settings } from "../settings.ts";
import type { Args } from "../tools.ts";
import { refusals } from "../wording.ts";
import { checkSchema } from "./answers.ts";
import { chooseContext, contextNamed } from "./contexts.ts";
import { grantTools, type ParentTools } from "./grants.ts";
import { chooseModel, fullName } from "./models.ts";
import { nearest } from "./nearest.ts";
import type { Spec } from "./spec.ts";

/** The choices that need no conversation. `/agents` shows them too. */
export function choose(
  parent: Parent,
  settings: Settings,
  agent: Agent | undefined,
  args: Partial<Args<"subagent">> = {},
) {
  const { pi, ctx, project } = parent;
  const own = ctx.model as Model<Api>;
  const wanted = args.model ?? agent?.model;
  const choice = wanted
    ? chooseModel({ name: wanted, from: args.model ? "call" : "file" }, own, ctx.modelRegistry.getAvailable())
    : { model: own };
  const { model } = choice;
  const sameModel = fullName(model) === fullName(own);
  const levels = args.model ? [choice.thinking, agent?.thinking] : [agent?.thinking, choice.thinking];
  const portable = forProvider(settings.promptInheritance, model.provider) === "portable";
  const folder = folderOf(args.cwd, ctx.cwd) ?? folderOf(agent?.cwd, project.checkout) ?? ctx.cwd;
  const outside = folder !== ctx.cwd && !inProject(folder, project);
  const asked = args.context ?? agent?.context ?? (agent && forProvider(settings.defaultContext, model.provider));
  const context = chooseContext({
    asked: asked ? contextNamed(asked) : undefined,
    named: agent !== undefined,
    flags: agent?.flags ?? {},
    headDiffers: !sameModel || portable || outside,
  });
  const granted = grantTools(agent, toolsOf(parent));
  const thinking = args.thinking ?? levels.find(Boolean) ?? pi.getThinkingLevel();
  return { model, modelNote: choice.note, thinking, sameModel, portable, folder, outside, context, granted };
}

export function toolsOf({ pi }: Parent): ParentTools {
  const { tools = [], noBuiltinTools } = parseArgs(process.argv.slice(2));
  const active = pi.getActiveTools();
  // Pi does not register what an allowlist or `--exclude-tools` leaves out. These two flags only switch tools off.
  const leftOut = (tool: ToolInfo): boolean =>
    !active.includes(tool.name) && (tools.includes(`-${tool.name}`) || (noBuiltinTools === true && isBuiltIn(tool)));
  return {
    registered: pi.getAllTools().filter((tool) => !leftOut(tool)),
    active,
    pending: pi.getPendingNamespaces().map(({ namespace }) => namespace.name),
  };
}

const isBuiltIn = ({ name, sourceInfo }: ToolInfo): boolean => sourceInfo.path === `builtin:${name}`;

/** An extension's own `bash` or `write` usually works in the process's folder, whatever its session's is. */
export function needsOwnProcess({ pi, ctx }: Parent, cwd: string): boolean {
  const usesFolder = ["bash", "powershell", "read", "write", "edit", "grep", "find", "ls"];
  return cwd !== ctx.cwd && pi.getAllTools().some((tool) => usesFolder.includes(tool.name) && !isBuiltIn(tool));
}

/** A call's limits over `fallback`'s. */
export function limitsOf(
  args: Args<"subagent">,
  fallback: Pick<Spec, "timeout" | "maxTurns" | "schema">,
): typeof fallback {
  for (const name of ["timeout", "maxTurns"] as const) {
    const value = args[name];
    if (value !== undefined && !(value > 0 && value <= LIMITS[name]))
      throw new Error(refusals.limit(name, LIMITS[name]));
  }
  if (args.schema) checkSchema(args.schema);
  return {
    timeout: args.timeout ?? fallback.timeout,
    maxTurns: args.maxTurns ?? fallback.maxTurns,
    schema: args.schema ?? fallback.schema,
  };
}

/** An untrusted project's agent may lower the user's limits, not raise them. */
export function fileLimits(
  agent: Agent | undefined,
  settings: Settings,
  trusted: boolean,
): Pick<Spec, "timeout" | "maxTurns"> {
  const limit = (name: "timeout" | "maxTurns"): number => {
    const usual = settings[name] ?? DEFAULTS[name];
    const own = agent?.[name] ?? usual;
    return agent?.source === "project" && !trusted ? Math.min(own, usual) : own;
  };
  return { timeout: limit("timeout"), maxTurns: limit("maxTurns") };
}

export function findAgent(agents: readonly Agent[], name: string): Agent {
  const enabled = agents.filter((agent) => agent.enabled);
  const agent = enabled.find((candidate) => candidate.name.toLowerCase() === name.trim().toLowerCase());
  if (!agent)
    throw new Error(
      refusals.unknownAgent(
        name,
        nearest(
          name,
          enabled.map((candidate) => candidate.name),
        ),
      ),
    );
  if (agent.refusal) throw new Error(refusals.brokenAgent(agent.name, agent.refusal));
  return agent;
}

function folderOf(written: string | undefined, base: string): string | undefined {
  if (!written) return undefined;
  const folder = resolve(base, written.replace(/^~(?=$|[\\/])/, homedir()));
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) throw new Error(refusals.noFolder(folder));
  return folder;
}

function inProject(folder: string, project: Project): boolean {
  return isInside(project.checkout, realPath(folder)) || findProject(folder).root === project.root;
}

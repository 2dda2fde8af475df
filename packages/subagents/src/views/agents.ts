import { homedir } from "node:os";
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { printable } from "@pi-kin/prompt-sections/text";
import type { Agent } from "../data/agent.ts";
import type { Context } from "../data/contexts.ts";
import { fullName } from "../data/models.ts";
import { findFolder } from "../pi/folders.ts";
import type { Parent } from "../pi/parent.ts";
import { setupOf } from "../pi/parent.ts";
import { skillNamed } from "../pi/resources.ts";
import { choose } from "../resolve/choices.ts";
import { oneLine } from "../wording.ts";

/** `/agents` */
export function showAgents(parent: Parent, ctx: ExtensionCommandContext): void {
  const text = printable(
    parent
      .agents()
      .map((agent) => describe(parent, agent, ctx).join("\n  "))
      .join("\n\n"),
  );
  if (ctx.hasUI) ctx.ui.notify(text, "info");
  else process.stderr.write(`${text}\n`);
}

function describe(parent: Parent, agent: Agent, ctx: ExtensionCommandContext): string[] {
  const lines = [
    `${agent.name}${agent.displayName ? ` "${agent.displayName}"` : ""} (${agent.source}${agent.enabled ? "" : ", disabled"})`,
    ...(agent.description ? [oneLine(agent.description, 160)] : []),
    `file: ${agent.file.replace(`${homedir()}/`, "~/")}`,
  ];
  const skills = ctx.getSystemPromptOptions().skills ?? [];
  const notes = [
    ...agent.notes,
    ...agent.skills.filter((name) => !skillNamed(skills, name)).map((name) => `there is no skill "${name}"`),
  ];
  try {
    if (agent.refusal) throw new Error(agent.refusal);
    const folder = findFolder(parent, undefined, agent);
    const { model, modelNote, sameModel, portable, context, granted } = choose({
      parent: setupOf(parent),
      settings: parent.settings(),
      agent,
      folder,
    });
    lines.push(
      `tools: ${granted.tools.map(({ name }) => name).join(", ") || "none"}`,
      ...(sameModel ? [] : [`model: ${fullName(model)}`]),
      `context: ${context.name}; shares ${sameModel ? shares(context, portable || folder.outside) : "nothing: it runs on another model"}`,
    );
    notes.push(...granted.notes, ...(modelNote ? [modelNote] : []));
  } catch (error) {
    lines.push(`cannot run: ${(error as Error).message}`);
  }
  return [...lines, ...notes.map((note) => `note: ${note}`)];
}

function shares({ role, history, addendum, projectContext }: Context, opensDifferently: boolean): string {
  if (role === "brief" && !addendum) return "the tools, and the system text up to the addendum";
  if (role === "brief") return history ? "the parent's whole request" : "the parent's whole head";
  if (role === "base" || role === "alone" || opensDifferently) return "no prefix with the parent";
  return `${addendum && projectContext ? "" : "part of "}the inherited layer, where the system text comes before the tools`;
}

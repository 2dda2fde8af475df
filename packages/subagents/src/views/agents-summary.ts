import { homedir } from "node:os";
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { Agent } from "../data/agent.ts";
import type { Context } from "../data/contexts.ts";
import { fullName } from "../data/models.ts";
import { findFolder } from "../pi/folders.ts";
import type { Parent } from "../pi/parent.ts";
import { setupOf } from "../pi/parent.ts";
import { skillNamed } from "../pi/resources.ts";
import { choose } from "../resolve/choices.ts";
import { oneLine } from "../wording.ts";

export const fromHome = (file: string): string => file.replace(`${homedir()}/`, "~/");

/** What was understood of an agent, and how it would run now. */
export function summarize(parent: Parent, agent: Agent, ctx: ExtensionCommandContext, guarded: boolean): string[] {
  const lines = [
    `${agent.name}${agent.displayName ? ` "${agent.displayName}"` : ""} (${agent.source}${agent.enabled ? "" : ", disabled"})`,
    ...(agent.description ? [oneLine(agent.description, 160)] : []),
    `file: ${fromHome(agent.file)}`,
  ];
  const { skills = [], contextFiles = [], appendSystemPrompt = null } = ctx.getSystemPromptOptions();
  // Only whether each section is there matters here.
  const sections = {
    skills: skills[0]?.name ?? null,
    project_context: contextFiles[0]?.path ?? null,
    addendum: appendSystemPrompt,
  };
  const notes = [
    ...agent.notes,
    ...agent.skills.filter((name) => !skillNamed(skills, name)).map((name) => `there is no skill "${name}"`),
  ];
  try {
    if (agent.refusal) throw new Error(agent.refusal);
    const folder = findFolder(parent, undefined, agent);
    const { model, modelNote, sameModel, portable, context, granted } = choose({
      parent: { ...setupOf(parent), prompt: { text: "", sections } },
      settings: parent.settings(),
      agent,
      folder,
      guarded,
    });
    lines.push(
      `tools: ${granted.tools.map(({ name }) => name).join(", ") || "none"}`,
      ...(granted.onlyCommands ? [`commands: ${granted.onlyCommands.join(", ")}`] : []),
      ...(agent.subagents ? [`subagents: ${[agent.subagents].flat().join(", ")}`] : []),
      ...(sameModel ? [] : [`model: ${fullName(model)}`]),
      `context: ${context.name}; shares ${sameModel ? shares(context, portable || folder.outside) : "nothing: it runs on another model"}`,
    );
    notes.push(...granted.notes, ...(modelNote ? [modelNote] : []));
  } catch (error) {
    lines.push(`cannot run: ${(error as Error).message}`);
  }
  return [...lines, ...notes.map((note) => `note: ${fromHome(note)}`)];
}

function shares({ role, history, addendum, projectContext }: Context, opensDifferently: boolean): string {
  if (role === "brief" && !addendum) return "the tools, and the system text up to the addendum";
  if (role === "brief") return history ? "the parent's whole request" : "the parent's whole head";
  if (role === "base" || role === "alone" || opensDifferently) return "no prefix with the parent";
  return `${addendum && projectContext ? "" : "part of "}the inherited layer, where the system text comes before the tools`;
}

import {
  type ExtensionAPI,
  type ExtensionContext,
  formatSkillsForPrompt,
  type NormalizedBuildSystemPromptOptions,
} from "@earendil-works/pi-coding-agent";
import { nameCheck } from "../judge/files.ts";
import { deniedOutright } from "../judge/tools.ts";
import { rulingOf } from "../judge/verdict.ts";
import type { Policy } from "../policy/load.ts";

const ENTRY = "pi-kin-hidden-tools";

/** Pi keeps a session's active tools across a reload or a resume, so the session notes which ones we took. */
function hiddenBefore(ctx: ExtensionContext): string[] {
  const entry = ctx.sessionManager.getEntries().findLast((one) => one.type === "custom" && one.customType === ENTRY);
  const data = entry?.type === "custom" ? (entry.data as { version?: number; tools?: string[] }) : undefined;
  return data?.version === 1 ? (data.tools ?? []) : [];
}

/**
 * Hides the tools that the policy denies for every input, and brings back those that it no longer does. Tools in
 * `sent` stay, since the model has seen them and removing one would change the head.
 */
export function hideTools(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  policy: Policy,
  sent: ReadonlySet<string>,
): string[] {
  const before = hiddenBefore(ctx);
  if (before.length === 0 && !policy.rules.some(({ action }) => action === "deny")) return [];
  const tools = pi.getAllTools();
  const active = pi.getActiveTools();
  const wanted = new Set([...active, ...before]);
  const hidden = tools
    .filter((tool) => wanted.has(tool.name) && !sent.has(tool.name) && deniedOutright(tool, policy))
    .map(({ name }) => name);
  const kept = [...wanted].filter((name) => !hidden.includes(name));
  if (kept.join() !== active.join()) pi.setActiveTools(kept);
  if (hidden.join() !== before.join()) pi.appendEntry(ENTRY, { version: 1, tools: hidden });
  return hidden;
}

/** Takes hidden tools and denied skills out of one run's prompt, also where another extension has forced its text. */
export function hideInPrompt(options: NormalizedBuildSystemPromptOptions, hiddenTools: string[], policy: Policy): void {
  const denied = options.skills.filter(
    ({ name }) => rulingOf(nameCheck("skill", name), policy.rules).action === "deny",
  );
  options.skills = options.skills.filter((skill) => !denied.includes(skill));
  options.selectedTools = options.selectedTools.filter((name) => !hiddenTools.includes(name));
  const stillAdvised = [
    ...options.promptGuidelines,
    ...options.selectedTools.flatMap((name) => options.toolGuidelines[name] ?? []),
  ];
  const passages = [
    ...denied.map((skill) => /\n {2}<skill>.*<\/skill>/s.exec(formatSkillsForPrompt([skill]))?.[0]),
    ...hiddenTools.map((name) => `\n- ${name}: ${options.toolSnippets[name]}`),
    ...hiddenTools
      .flatMap((name) => options.toolGuidelines[name] ?? [])
      .map((line) => !stillAdvised.includes(line) && `\n- ${line}`),
  ];
  for (const passage of passages)
    if (passage) options.forceSystemPrompt &&= options.forceSystemPrompt.replace(passage, "");
}

import { isAbsolute } from "node:path";
import type { EventBus, ExtensionContext, NormalizedBuildSystemPromptOptions } from "@earendil-works/pi-coding-agent";
import { type ContextFile, warn } from "@pi-kin/prompt-sections";
import { findProject, realPath, settingsFiles } from "@pi-kin/prompt-sections/project";
import { load } from "./loading/load.ts";
import { stampOf } from "./loading/read.ts";
import { contextFilesOf, type Node } from "./loading/tree.ts";
import { changedPaths, costOf, listOf, showFrom, treeOf, warningsOf } from "./report.ts";
import type { Decisions } from "./safety/approvals.ts";
import { createGate } from "./safety/gate.ts";
import { readLimits } from "./settings.ts";

export interface Session {
  events: EventBus;
  agentDir: string;
  trusted: boolean;
  /** Whether a person can answer a dialog. */
  attended: boolean;
}

/** A session's copy of its referenced files. Only `refresh` changes it. */
export interface Copy {
  files(): readonly ContextFile[];
  /** Takes the context files that are refused links out of a prompt. */
  withhold(options: Pick<NormalizedBuildSystemPromptOptions, "contextFiles" | "forceSystemPrompt">): void;
  tree(): string;
  /** Tells the user, once for each file, that the disk no longer matches the copy. */
  noticeChanges(ctx: Context): Promise<void>;
  /** Reads everything again. Returns what changed and what that costs. */
  refresh(ctx: ExtensionContext): Promise<string>;
}

type Context = Pick<ExtensionContext, "cwd" | "hasUI" | "ui">;

interface Reading {
  roots: Node[];
  files: ContextFile[];
  withheld: ContextFile[];
  stamps: Map<string, number>;
}

const SETTINGS = "file-reference.json";

export async function takeCopy(session: Session, first: Context, contextFiles: readonly ContextFile[]): Promise<Copy> {
  const { events, agentDir, trusted, attended } = session;
  const project = findProject(first.cwd);
  const show = showFrom(project.checkout);
  const settings = settingsFiles(SETTINGS, { agentDir, project, cwd: first.cwd, trusted });
  // A bare name is another extension's section. Links are resolved once, as Pi keeps the text that it read first.
  const loaded = contextFiles.flatMap((file) => (isAbsolute(file.path) ? { ...file, real: realPath(file.path) } : []));
  const decided: Decisions = {};
  const told = new Set<string>();

  async function read(ctx: Context, purpose: "first" | "refresh" | "compare"): Promise<Reading> {
    const { limits, problems } = readLimits(settings);
    const warnings = new Set(problems);
    const gate = createGate({
      events,
      agentDir,
      projectRoot: project.root,
      decided,
      select: attended && purpose !== "compare" ? (title, choices) => ctx.ui.select(title, choices) : undefined,
      askAgain: purpose === "refresh",
      show,
      warn: (message) => warnings.add(message),
    });
    const { roots, withheld, stamps } = await load(loaded, { project, agentDir, limits, gate });
    if (purpose !== "compare") for (const message of [...warnings, ...warningsOf(roots, show)]) warn(ctx, message);
    return { roots, withheld, stamps, files: contextFilesOf(roots) };
  }

  let held = await read(first, "first");
  let stamps = [...held.stamps];

  return {
    files: () => held.files,
    withhold(options) {
      for (const { path, content } of held.withheld) {
        options.contextFiles = options.contextFiles.filter((file) => file.path !== path);
        const block = `<project_instructions path="${path}">\n${content}\n</project_instructions>`;
        options.forceSystemPrompt &&= options.forceSystemPrompt.replaceAll(block, "");
      }
    },
    tree: () => treeOf(held.roots, show),
    async noticeChanges(ctx) {
      if (stamps.every(([path, stamp]) => stampOf(path) === stamp)) return;
      // A save or a checkout often leaves the text as it was, so the texts decide.
      const now = await read(ctx, "compare");
      stamps = [...now.stamps];
      const untold = changedPaths(held.files, now.files).filter((path) => !told.has(path));
      if (untold.length === 0) return;
      for (const path of untold) told.add(path);
      warn(
        ctx,
        `References changed on disk (${listOf(untold, show)}). This session keeps its copy; /references refresh takes the change.`,
      );
    },
    async refresh(ctx) {
      const before = [...held.withheld, ...held.files];
      held = await read(ctx, "refresh");
      stamps = [...held.stamps];
      told.clear();
      const after = [...held.withheld, ...held.files];
      const changed = changedPaths(before, after);
      if (JSON.stringify(before) === JSON.stringify(after)) return "Nothing changed, so the cache is kept.";
      const compat = ctx.model?.compat as { supportsMidConvoSystemMessages?: boolean } | undefined;
      const characters = [...contextFiles, ...held.files].reduce((sum, { content }) => sum + content.length, 0);
      const answered = ctx.sessionManager
        .getBranch()
        .some((entry) => entry.type === "message" && entry.message.role === "assistant");
      const cost = costOf({
        contextTokens: answered ? (ctx.getContextUsage()?.tokens ?? ctx.model?.contextWindow ?? 0) : 0,
        patchCharacters: compat?.supportsMidConvoSystemMessages ? characters : undefined,
        price: ctx.model?.cost.input ?? 0,
      });
      return `Refreshed ${listOf(changed, show)}. ${cost}`;
    },
  };
}

// The `subagent` tool's row, and the message that brings a result from the background.

import { contentText } from "@earendil-works/pi-ai";
import type { MessageRenderer, Theme, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { getMarkdownTheme } from "@earendil-works/pi-coding-agent";
import { Box, Markdown, truncateToWidth } from "@earendil-works/pi-tui";
import { printable } from "@pi-kin/prompt-sections/text";
import type { RunState } from "../data/run.ts";
import { resultKey } from "../data/run.ts";
import type { Carried } from "../storage/ledger.ts";
import { effectsLine, oneLine } from "../wording.ts";
import { component, figures, isUnnamed, queueLines, runLine, spentBy, WIDE, wrap } from "./format.ts";
import { type Report, reportsIn } from "./markup.ts";
import { descendantsOf, treeLine } from "./tree.ts";
import { workLines } from "./worktree.ts";

const PREVIEW_LINES = 3;
const DESCENDANTS_SHOWN = 6;

type RenderCall = NonNullable<ToolDefinition["renderCall"]>;
type RenderResult = NonNullable<ToolDefinition["renderResult"]>;
/** The session's runs as they stand now. A message holds its runs as they were. */
type CurrentRuns = () => readonly RunState[];

export function rowRenderers(current: CurrentRuns): {
  renderCall: RenderCall;
  renderResult: RenderResult;
  renderMessage: MessageRenderer;
} {
  return { renderCall, renderResult: resultRenderer(current), renderMessage: messageRenderer(current) };
}

const renderCall: RenderCall = (raw, theme, { expanded }) => {
  const { agent, resume, task = "" } = (raw ?? {}) as { agent?: string; resume?: string; task?: string };
  const who = resume ? `resume ${resume}` : agent;
  const title = `${theme.fg("toolTitle", theme.bold("subagent"))} ${who ? `${theme.fg("accent", oneLine(`${who}`))} ` : ""}`;
  return component((width) =>
    expanded
      ? [truncateToWidth(title, width, "…"), ...wrap(theme.fg("muted", printable(`${task}`)), width)]
      : [truncateToWidth(title + theme.fg("muted", oneLine(`${task}`)), width, "…")],
  );
};

function resultRenderer(current: CurrentRuns): RenderResult {
  return ({ content, details }, { expanded, isPartial }, theme) => {
    const [run] = (details as Partial<Carried> | undefined)?.runs ?? [];
    const text = contentText(content);
    if (!run) return component((width) => wrap(theme.fg("toolOutput", printable(text).trim()), width, ""));
    if (!isPartial && !run.endedAt)
      return component((width) => [
        truncateToWidth(theme.fg("muted", `${oneLine(run.name)} is in the background`), width, "…"),
      ]);
    const body = expanded && !isPartial ? markdownOf(reportsIn(text, [run])) : undefined;
    return component((width) => [
      ...summary(run, current(), { theme, width, expanded }),
      ...(run.cause && !expanded ? wrap(theme.fg("muted", oneLine(run.cause)), width) : []),
      ...(body ? ["", ...body(width)] : []),
    ]);
  };
}

function messageRenderer(current: CurrentRuns): MessageRenderer {
  return ({ content, details }, { expanded, keyHint }, theme) => {
    const runs = (details as Partial<Carried> | undefined)?.runs ?? [];
    if (runs.length === 0) return undefined;
    const reports = reportsIn(contentText(content), runs);
    const box = new Box(1, 1, (line) => theme.bg("customMessageBg", line));
    for (const run of runs) {
      const body = markdownOf(reports.filter(({ runId }) => runId === run.id));
      const isUsers = run.startedBy === "user";
      const question = isUsers && run.status === "waiting" && `Answer it in /subagents ${oneLine(run.name)}`;
      box.addChild(
        component((width) => {
          const lines = body(width);
          const filled = lines.filter((line) => line.trim());
          // The model passes on what it asked for. What the user asked for is shown only here.
          const text =
            expanded || isUsers
              ? ["", ...lines]
              : [
                  ...filled.slice(0, PREVIEW_LINES),
                  ...(filled.length > PREVIEW_LINES ? wrap(keyHint("app.tools.expand", "to expand"), width) : []),
                ];
          return [
            ...(run === runs[0] ? [] : [""]),
            ...summary(run, current(), { theme, width, expanded, withTask: isUsers || isUnnamed(run) }),
            ...text,
            ...(question ? wrap(theme.fg("dim", question), width) : []),
          ];
        }),
      );
    }
    return box;
  };
}

/** Returns the lines for a width, indented. */
function markdownOf(reports: Report[]): (width: number) => string[] {
  const text = reports.map(({ kind, text }) => (kind === "note" ? `**Note:** ${text}` : text)).join("\n\n");
  const markdown = new Markdown(printable(text), 0, 0, getMarkdownTheme());
  return (width) => markdown.render(Math.max(1, width - 2)).map((line) => `  ${line}`);
}

/** The run's line, the runs that it started, and its branch. Expanded, also what it is and what it did. */
function summary(
  run: RunState,
  current: readonly RunState[],
  { theme, width, expanded, withTask }: { theme: Theme; width: number; expanded: boolean; withTask?: boolean },
): string[] {
  const dim = (text: string | false | undefined): string[] =>
    text ? wrap(theme.fg("dim", printable(text)), width) : [];
  // A resume starts other runs, and its branch takes the place of this attempt's.
  const now = current.find((other) => other.id === run.id && resultKey(other) === resultKey(run));
  const below = now ? descendantsOf(run.id, current) : [];
  const shown = expanded ? below : below.slice(-DESCENDANTS_SHOWN);
  const work = workLines(now ?? run, theme, width);
  const lines = [
    runLine(run, theme, width),
    ...(withTask && run.task ? [truncateToWidth(theme.fg("muted", `  ${oneLine(run.task)}`), width, "…")] : []),
    ...dim(shown.length < below.length && `${below.length - shown.length} more above these`),
    ...shown.map((row) => treeLine(row, theme, width)),
    ...work,
    ...(work.length === 0 || expanded ? dim((now ?? run).worktreeNote) : []),
    ...(run.notices ?? []).flatMap(dim),
  ];
  if (!expanded) return lines;
  return [
    ...lines,
    ...queueLines(run, theme, width),
    ...dim(
      [run.agent, run.context, run.model.id, width < WIDE && figures(spentBy(run), "all")].filter(Boolean).join(" · "),
    ),
    ...run.calls.map((call) => truncateToWidth(theme.fg("muted", `  → ${call}`), width, "…")),
    ...dim(run.effects && effectsLine(run.effects)),
  ];
}

// The `subagent` tool's row, and the message that brings a background result.
import { contentText } from "@earendil-works/pi-ai";
import type { MessageRenderer, Theme, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { Box, truncateToWidth } from "@earendil-works/pi-tui";
import { printable } from "@pi-kin/prompt-sections/text";
import type { RunState } from "../data/run.ts";
import type { Carried } from "../storage/ledger.ts";
import { oneLine } from "../wording.ts";
import { component, figures, queueLines, runLine, WIDE, wrap } from "./format.ts";

export const renderCall: NonNullable<ToolDefinition["renderCall"]> = (raw, theme, { expanded }) => {
  const { agent, resume, task = "" } = (raw ?? {}) as { agent?: string; resume?: string; task?: string };
  const who = resume ? `resume ${resume}` : agent;
  const title = `${theme.fg("toolTitle", theme.bold("subagent"))} ${who ? `${theme.fg("accent", oneLine(`${who}`))} ` : ""}`;
  return component((width) =>
    expanded
      ? [truncateToWidth(title, width, "…"), ...wrap(theme.fg("muted", printable(`${task}`)), width)]
      : [truncateToWidth(title + theme.fg("muted", oneLine(`${task}`)), width, "…")],
  );
};

export const renderRun: NonNullable<ToolDefinition["renderResult"]> = (
  { content, details },
  { expanded, isPartial },
  theme,
) => {
  const [run] = (details as Partial<Carried> | undefined)?.runs ?? [];
  const text = body(contentText(content));
  return component((width) => {
    if (!run) return wrap(theme.fg("toolOutput", text), width, "");
    if (!isPartial && !run.endedAt)
      return [truncateToWidth(theme.fg("muted", `${oneLine(run.name)} is in the background`), width, "…")];
    if (!expanded)
      return [runLine(run, theme, width), ...(run.cause ? wrap(theme.fg("muted", oneLine(run.cause)), width) : [])];
    return [...detail(run, theme, width), ...(isPartial ? [] : ["", ...wrap(theme.fg("toolOutput", text), width)])];
  });
};

export const renderResultMessage: MessageRenderer = ({ content, details }, { expanded, keyHint }, theme) => {
  const runs = (details as Partial<Carried> | undefined)?.runs ?? [];
  const text = body(contentText(content));
  const box = new Box(1, 1, (line) => theme.bg("customMessageBg", line));
  box.addChild(
    component((width) => {
      const lines = wrap(theme.fg("customMessageText", expanded ? text : text.replace(/\n+/g, "\n")), width);
      const more =
        !expanded && lines.length > 3 ? [truncateToWidth(`  ${keyHint("app.tools.expand", "to expand")}`, width)] : [];
      const heads = runs.flatMap((run) => (expanded ? detail(run, theme, width) : [runLine(run, theme, width)]));
      return [...heads, ...(expanded ? lines : lines.slice(0, 3)), ...more];
    }),
  );
  return box;
};

function detail(run: RunState, theme: Theme, width: number): string[] {
  return [
    runLine(run, theme, width),
    ...queueLines(run, theme, width),
    ...wrap(
      theme.fg(
        "dim",
        [oneLine(run.agent), run.context, oneLine(run.model.id), width < WIDE && figures(run, true)]
          .filter(Boolean)
          .join(" · "),
      ),
      width,
    ),
    ...run.calls.map((call) => truncateToWidth(theme.fg("muted", `  → ${call}`), width, "…")),
  ];
}

/** What the model was told, without the tags that are there for the model. */
function body(text: string): string {
  return printable(text.replace(/^<\/?subagent_(result|note)\b.*>\n?/gm, "")).trim();
}

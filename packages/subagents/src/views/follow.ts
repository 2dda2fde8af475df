import { homedir } from "node:os";
import { contentText } from "@earendil-works/pi-ai";
import {
  DynamicBorder,
  type ExtensionCommandContext,
  rawKeyHint,
  type SessionEntry,
} from "@earendil-works/pi-coding-agent";
import { matchesKey, truncateToWidth } from "@earendil-works/pi-tui";
import { printable } from "@pi-kin/prompt-sections/text";
import type { RunState } from "../data/run.ts";
import { isLive } from "../data/run.ts";
import type { RunManager } from "../runs/manager.ts";
import { readEntries } from "../storage/transcript.ts";
import { oneLine, summarizeCall } from "../wording.ts";
import type { Paint } from "./format.ts";
import { queueLines, runLine, wrap } from "./format.ts";

export type Action = "steer" | "stop" | undefined;

const SCROLL = { up: 1, down: -1, pageUp: 10, pageDown: -10 } as const;

/** Shows a run's transcript as it grows, until the user chooses an action or leaves. */
export function follow(manager: RunManager, id: string, ctx: ExtensionCommandContext): Promise<Action> {
  return ctx.ui.custom<Action>((tui, theme, _keys, done) => {
    const run = (): RunState => manager.find(id) as RunState;
    const border = new DynamicBorder((line) => theme.fg("border", line));
    let cache: { run: RunState; width: number; lines: string[] } | undefined;
    let back = 0;
    // Pi writes an entry just after the event that reports it, so each tick reads the file again.
    const invalidate = (): void => {
      cache = undefined;
    };
    const ticker = setInterval(() => {
      if (isLive(run())) invalidate();
      tui.requestRender();
    }, 500);
    const canStop = (): boolean => isLive(run()) || run().status === "waiting";
    return {
      invalidate,
      dispose: () => clearInterval(ticker),
      render(width) {
        if (cache?.run !== run() || cache.width !== width)
          cache = { run: run(), width, lines: transcriptLines(run(), theme, width) };
        const height = Math.max(4, Math.min(20, tui.terminal.rows - 18));
        back = Math.max(0, Math.min(back, cache.lines.length - height));
        const end = cache.lines.length - back;
        const hints = [
          rawKeyHint("↑↓", "scroll"),
          isLive(run()) && rawKeyHint("s", "steer"),
          canStop() && rawKeyHint("x", "stop"),
          rawKeyHint("esc", "close"),
        ];
        return [
          ...border.render(width),
          ` ${runLine(run(), theme, width - 1)}`,
          ...queueLines(run(), theme, width),
          "",
          ...cache.lines.slice(Math.max(0, end - height), end),
          "",
          ...(isLive(run())
            ? []
            : wrap(theme.fg("dim", `pi --session ${run().transcript.replace(homedir(), "~")}`), width, " ")),
          truncateToWidth(` ${hints.filter(Boolean).join("  ")}`, width),
          ...border.render(width),
        ];
      },
      handleInput(key) {
        if (matchesKey(key, "escape") || matchesKey(key, "q") || matchesKey(key, "ctrl+c")) done(undefined);
        if (matchesKey(key, "s") && isLive(run())) done("steer");
        if (matchesKey(key, "x") && canStop()) done("stop");
        for (const name of Object.keys(SCROLL) as (keyof typeof SCROLL)[])
          if (matchesKey(key, name)) back += SCROLL[name];
        tui.requestRender();
      },
    };
  });
}

export function transcriptLines(run: RunState, paint: Paint, width: number): string[] {
  const lines = readEntries(run.transcript, run.ownOffset).flatMap((entry) => entryLines(entry, paint, width));
  const ending = [run.cause, run.worktreeNote].flatMap((text) =>
    text ? wrap(paint.fg("warning", printable(text)), width, " ") : [],
  );
  return [...lines, ...ending];
}

function entryLines(entry: SessionEntry, paint: Paint, width: number): string[] {
  const prose = (text: string, color: "text" | "accent"): string[] =>
    text.trim() ? wrap(paint.fg(color, printable(text.trim())), width, " ") : [];
  const brief = (text: string): string => truncateToWidth(paint.fg("dim", text), width, "…");
  if (entry.type === "custom_message") return prose(contentText(entry.content), "accent");
  if (entry.type === "compaction") return [brief(" (compacted)")];
  if (entry.type !== "message") return [];
  const { message } = entry;
  if (message.role === "toolResult") return [brief(`   ${oneLine(contentText(message.content))}`)];
  if (message.role !== "assistant") return [];
  return message.content.flatMap((block) => {
    if (block.type === "toolCall")
      return [truncateToWidth(paint.fg("muted", ` → ${summarizeCall(block.name, block.arguments)}`), width, "…")];
    return block.type === "text" ? prose(block.text, "text") : [];
  });
}

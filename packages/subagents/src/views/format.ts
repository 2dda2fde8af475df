import type { Theme, ThemeColor } from "@earendil-works/pi-coding-agent";
import { type Component, truncateToWidth, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import type { RunState, Status } from "../data/run.ts";
import { oneLine, STATUS } from "../wording.ts";

const MARKS: Record<Status, [string, ThemeColor]> = {
  queued: ["○", "muted"],
  running: ["●", "accent"],
  waiting: ["?", "warning"],
  done: ["✓", "success"],
  failed: ["✗", "error"],
  timed_out: ["✗", "error"],
  turn_limit: ["!", "warning"],
  cost_limit: ["!", "warning"],
  looping: ["✗", "error"],
  stopped: ["■", "muted"],
  interrupted: ["■", "warning"],
};

/** An agent file's `color`, as the nearest in the user's theme. */
const COLORS: Record<string, ThemeColor> = {
  red: "error",
  green: "success",
  yellow: "warning",
  orange: "warning",
  blue: "mdLink",
  cyan: "accent",
  purple: "customMessageLabel",
  pink: "customMessageLabel",
};

export type Paint = Pick<Theme, "fg" | "bold">;
export const NO_PAINT: Paint = { fg: (_color, text) => text, bold: (text) => text };

const count = (n: number): string =>
  n < 1000 ? `${n}` : n < 1e6 ? `${(n / 1000).toFixed(n < 1e4 ? 1 : 0)}k` : `${(n / 1e6).toFixed(1)}M`;

function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  return seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m${`${seconds % 60}`.padStart(2, "0")}s`;
}

/** Time, tokens and cache reuse; with `all`, turns and cost too. */
export function figures({ usage, turns, startedAt, endedAt }: RunState, all: boolean): string {
  const prompt = usage.input + usage.cacheRead + usage.cacheWrite;
  return [
    startedAt && duration((endedAt ?? Date.now()) - startedAt),
    all && turns > 0 && `${turns} turn${turns === 1 ? "" : "s"}`,
    prompt > 0 && `${count(prompt + usage.output)} tok`,
    all && usage.cost.total > 0 && `$${usage.cost.total.toFixed(3)}`,
    prompt > 0 && `${Math.floor((usage.cacheRead / prompt) * 100)}% cached`,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** From this many columns on, a run's line has all its figures. */
export const WIDE = 90;

/** A run on one line. What it is doing gives way first, then turns and cost. */
export function runLine(run: RunState, paint: Paint, width: number): string {
  const [mark, color] = MARKS[run.status];
  const name = truncateToWidth(oneLine(run.name), Math.max(12, Math.floor(width / 4)), "…");
  const nameColor = Object.entries(COLORS).find(([known]) => known === run.color?.toLowerCase())?.[1];
  const left = `${paint.fg(color, mark)} ${paint.bold(paint.fg(nameColor ?? "text", name))} `;
  const right = figures(run, width >= WIDE);
  const doing = run.status === "running" ? run.activity : STATUS[run.status];
  const room = Math.max(6, width - visibleWidth(left) - right.length - 2);
  return truncateToWidth(
    `${left}${paint.fg("muted", truncateToWidth(oneLine(doing), room, "…"))}  ${paint.fg("dim", right)}`,
    width,
    "…",
  );
}

/** Why a run is queued, in full. */
export function queueLines(run: RunState, paint: Paint, width: number): string[] {
  return run.waitsFor === "slot" ? wrap(paint.fg("dim", `Queued: ${run.activity}.`), width) : [];
}

export function wrap(text: string, width: number, indent = "  "): string[] {
  return wrapTextWithAnsi(text, Math.max(1, width - indent.length)).map((line) => indent + line);
}

export function component(render: (width: number) => string[]): Component {
  return { render, invalidate: () => undefined };
}

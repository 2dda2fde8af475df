import type { Usage } from "@earendil-works/pi-ai";
import type { Theme, ThemeColor } from "@earendil-works/pi-coding-agent";
import { type Component, truncateToWidth, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import type { RunState, Status } from "../data/run.ts";
import { promptTokens } from "../data/run.ts";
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

export interface Spent {
  ms: number;
  turns: number;
  usage: Usage;
}

/** By the run's latest attempt. */
export function spentBy({ startedAt, endedAt, turns, usage }: RunState): Spent {
  return { ms: startedAt ? Math.max(1, (endedAt ?? Date.now()) - startedAt) : 0, turns, usage };
}

/** Time and cache reuse, and between them tokens, cost or all that is known. A free model has tokens for its cost. */
export function figures({ ms, turns, usage }: Spent, shown: "tokens" | "cost" | "all"): string {
  const prompt = promptTokens(usage);
  const hasCost = shown !== "tokens" && usage.cost.total > 0;
  return [
    ms > 0 && duration(ms),
    shown === "all" && turns > 0 && `${turns} turn${turns === 1 ? "" : "s"}`,
    prompt > 0 && !(shown === "cost" && hasCost) && `${count(prompt + usage.output)} tok`,
    hasCost && `$${usage.cost.total.toFixed(3)}`,
    prompt > 0 && `${Math.floor((usage.cacheRead / prompt) * 100)}% cached`,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** From this many columns on, a run's line has all its figures. */
export const WIDE = 90;

/** Nobody named it, so its name says nothing about its task. */
export const isUnnamed = ({ id, name }: RunState): boolean => name.endsWith(`-${id.slice(0, 4)}`);

/** A run with no agent is recorded as `general-purpose`. */
export const kindOf = ({ agent, context }: RunState): string =>
  agent === "general-purpose" && context === "fork" ? "fork" : oneLine(agent, 30);

interface LineOptions {
  /** Takes the place of the latest attempt's figures. */
  total?: Spent;
  /** Follows what the run is doing. */
  task?: string;
}

/** A run on one line. The task is cut first, and then what the run is doing. */
export function runLine(run: RunState, paint: Paint, width: number, { total, task }: LineOptions = {}): string {
  const [mark, color] = MARKS[run.status];
  const name = truncateToWidth(oneLine(run.name), Math.max(12, Math.floor(width / 4)), "…");
  const nameColor = Object.entries(COLORS).find(([known]) => known === run.color?.toLowerCase())?.[1];
  const left = `${paint.fg(color, mark)} ${paint.bold(paint.fg(nameColor ?? "text", name))} `;
  const right = figures(total ?? spentBy(run), width >= WIDE ? "all" : total ? "cost" : "tokens");
  const doing = [run.status === "running" ? run.activity : STATUS[run.status], task].filter(Boolean).join(" · ");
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

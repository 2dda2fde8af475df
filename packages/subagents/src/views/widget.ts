import { rawKeyHint, type Theme } from "@earendil-works/pi-coding-agent";
import { truncateToWidth } from "@earendil-works/pi-tui";
import type { RunState } from "../data/run.ts";
import { isLive, resultKey } from "../data/run.ts";
import type { Parent } from "../pi/parent.ts";
import type { RunManager } from "../runs/manager.ts";
import { component, NO_PAINT, type Paint, queueLines } from "./format.ts";
import { BACKGROUND_KEY } from "./lazy-row.ts";
import { descendantsOf, isInForeground, treeLine, treeOf } from "./tree.ts";

const KEY = "subagents";
const ROWS = 6;
const REFRESH_MS = 250;
const ORDER = ["running", "waiting", "queued"];

const hidden = new WeakSet<RunManager>();

/** Keeps a list of the runs above the editor, for as long as any is going. */
export function showWidget({ ctx, gone }: Parent, manager: RunManager): void {
  if (!ctx.hasUI) return;
  const inTerminal = ctx.mode === "tui";
  let timer: NodeJS.Timeout | undefined;
  let last = "";

  function refresh(): void {
    const plain = runLines(
      inTerminal ? [...goingRuns(manager), ...heldResults(manager)] : goingRuns(manager),
      NO_PAINT,
      100,
    );
    timer = plain.length > 0 ? setTimeout(refresh, REFRESH_MS).unref() : undefined;
    if (plain.join("\n") === last) return;
    last = plain.join("\n");
    // An RPC client takes only text.
    if (plain.length === 0 || !inTerminal) ctx.ui.setWidget(KEY, plain.length > 0 ? plain : undefined);
    else
      ctx.ui.setWidget(KEY, (tui, theme) =>
        component((width) => (hidden.has(manager) ? [] : terminalLines(manager, theme, width, tui.terminal.rows))),
      );
  }

  const wake = (): void => {
    timer ??= setTimeout(refresh, REFRESH_MS).unref();
  };
  const unsubscribe = manager.subscribe(wake);
  gone.addEventListener("abort", () => {
    unsubscribe();
    clearTimeout(timer);
  });
  wake();
}

/** Hides a terminal's widget while a screen shows the same runs and needs the room. */
export async function withoutWidget<T>(manager: RunManager, screen: () => Promise<T>): Promise<T> {
  hidden.add(manager);
  return screen().finally(() => hidden.delete(manager));
}

function goingRuns({ runs }: RunManager): RunState[] {
  return runs.some(isLive) ? ORDER.flatMap((status) => runs.filter((run) => run.status === status)) : [];
}

/** Runs that have ended while the parent is busy, whose results would otherwise be nowhere on the screen. */
function heldResults({ runs, pending }: RunManager): RunState[] {
  const keys = new Set(pending.map(({ key }) => key));
  return runs.filter((run) => !ORDER.includes(run.status) && keys.has(resultKey(run)));
}

/** Leaves out the runs that a tool's row shows. */
function terminalLines(manager: RunManager, theme: Theme, width: number, height: number): string[] {
  const going = goingRuns(manager);
  const foreground = going.filter(isInForeground);
  const inRows = new Set([
    ...foreground,
    ...foreground.flatMap(({ id }) => descendantsOf(id, going).map(({ run }) => run)),
  ]);
  const others = [...going.filter((run) => !inRows.has(run)), ...heldResults(manager)];
  const lines =
    others.length > 0
      ? runLines(others, theme, width, Math.min(ROWS, Math.floor(height / 5)))
      : whyQueued(going, theme, width);
  const hint = truncateToWidth(`   ${rawKeyHint(BACKGROUND_KEY, "to run in the background")}`, width);
  return foreground.length > 0 ? [...lines, hint] : lines;
}

function runLines(runs: RunState[], paint: Paint, width: number, most = ROWS): string[] {
  if (runs.length === 0) return [];
  const more = runs.length > most ? `and ${runs.length - most} more · ` : "";
  const hint = runs.some(isLive) ? "to follow, steer or stop" : "to read it before the model stops";
  return [
    ...treeOf(runs)
      .slice(0, most)
      .map((row) => ` ${treeLine(row, paint, width - 1)}`),
    ...whyQueued(runs, paint, width),
    paint.fg("dim", `   ${more}/subagents ${hint}`.slice(0, width)),
  ];
}

function whyQueued(runs: RunState[], paint: Paint, width: number): string[] {
  const queued = runs.find(({ waitsFor }) => waitsFor === "slot");
  return queued ? queueLines(queued, paint, width - 1).map((line) => ` ${line}`) : [];
}

import type { RunState } from "../data/run.ts";
import { isLive } from "../data/run.ts";
import type { Parent } from "../pi/parent.ts";
import type { RunManager } from "../runs/manager.ts";
import { component, NO_PAINT, type Paint, queueLines, runLine } from "./format.ts";

const KEY = "subagents";
const ROWS = 6;
const REFRESH_MS = 250;

/** Keeps a list of the live runs above the editor, for as long as there are any. */
export function showWidget({ ctx, gone }: Parent, manager: RunManager): void {
  if (!ctx.hasUI) return;
  let timer: NodeJS.Timeout | undefined;
  let last = "";

  function refresh(): void {
    const plain = widgetLines(manager.runs, NO_PAINT, 100);
    timer = plain.length > 0 ? setTimeout(refresh, REFRESH_MS).unref() : undefined;
    if (plain.join("\n") === last) return;
    last = plain.join("\n");
    // An RPC client takes only text.
    if (plain.length === 0 || ctx.mode !== "tui") ctx.ui.setWidget(KEY, plain.length > 0 ? plain : undefined);
    else ctx.ui.setWidget(KEY, (_tui, theme) => component((width) => widgetLines(manager.runs, theme, width)));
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

function widgetLines(runs: readonly RunState[], paint: Paint, width: number): string[] {
  if (!runs.some(isLive)) return [];
  const shown = ["running", "waiting", "queued"].flatMap((status) => runs.filter((run) => run.status === status));
  const queued = shown.find(({ status }) => status === "queued");
  const more = shown.length > ROWS ? `and ${shown.length - ROWS} more · ` : "";
  return [
    ...shown.slice(0, ROWS).map((run) => ` ${runLine(run, paint, width - 1)}`),
    ...(queued ? queueLines(queued, paint, width - 1).map((line) => ` ${line}`) : []),
    paint.fg("dim", `   ${more}/subagents to follow, steer or stop`.slice(0, width)),
  ];
}

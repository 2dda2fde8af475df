import type { AgentToolUpdateCallback } from "@earendil-works/pi-coding-agent";
import type { RunState } from "../data/run.ts";
import type { RunManager } from "../runs/manager.ts";

const TICK_MS = 500;

/** Updates the tool's row at each of the child's calls, and twice a second for the time. Returns how to stop. */
export function streamProgress(
  manager: RunManager,
  current: () => RunState,
  onUpdate?: AgentToolUpdateCallback,
): () => void {
  let shown = current();
  const show = (): void => {
    shown = current();
    onUpdate?.({ content: [{ type: "text", text: shown.activity }], details: { runs: [shown] } });
  };
  const ticker = setInterval(show, TICK_MS);
  const unsubscribe = manager.subscribe(() => current().calls !== shown.calls && show());
  return () => {
    clearInterval(ticker);
    unsubscribe();
  };
}

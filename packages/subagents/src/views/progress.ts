import type { AgentToolUpdateCallback } from "@earendil-works/pi-coding-agent";
import type { Family } from "../runs/family.ts";
import type { RunState } from "../runs/state.ts";

const TICK_MS = 500;

/** Updates the tool's row at each of the child's calls, and twice a second for the time. Returns how to stop. */
export function streamProgress(
  family: Family,
  current: () => RunState,
  onUpdate?: AgentToolUpdateCallback,
): () => void {
  let shown = current();
  const show = (): void => {
    shown = current();
    onUpdate?.({ content: [{ type: "text", text: shown.activity }], details: { runs: [shown] } });
  };
  const ticker = setInterval(show, TICK_MS);
  const unsubscribe = family.changes.subscribe(() => current().calls !== shown.calls && show());
  return () => {
    clearInterval(ticker);
    unsubscribe();
  };
}

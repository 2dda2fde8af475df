import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { warn } from "@pi-kin/prompt-sections";
import type { RunState } from "../data/run.ts";
import { isLive } from "../data/run.ts";
import type { RunManager } from "../runs/manager.ts";
import { oneLine, STATUS } from "../wording.ts";
import { type Action, follow, transcriptLines } from "./follow.ts";
import { NO_PAINT } from "./format.ts";

/** `/subagents [id or name]` */
export async function manageRuns(
  manager: RunManager | undefined,
  wanted: string,
  ctx: ExtensionCommandContext,
): Promise<void> {
  if (!manager || manager.runs.length === 0) return ctx.ui.notify("No subagent has run in this session.", "info");
  if (wanted && !manager.find(wanted)) return warn(ctx, `No run has the id or name "${wanted}".`);
  const id = (wanted ? manager.find(wanted) : await pick(manager, ctx))?.id;
  if (!id) return;
  for (;;) {
    const action =
      ctx.mode === "tui" ? await follow(manager, id, ctx) : await chooseAction(manager.find(id) as RunState, ctx);
    if (!action) return;
    await act(action, manager, manager.find(id) as RunState, ctx);
    if (ctx.mode !== "tui" || action === "stop") return;
  }
}

async function pick(manager: RunManager, ctx: ExtensionCommandContext): Promise<RunState | undefined> {
  const runs = manager.runs.reverse().sort((a, b) => Number(isLive(b)) - Number(isLive(a)));
  const labels = runs.map((run) => `${oneLine(run.name, 24)} · ${STATUS[run.status]} · ${run.id}`);
  return runs[labels.indexOf((await ctx.ui.select("Subagents", labels)) ?? "")];
}

/** An RPC client cannot show a live view, so it gets the transcript's end and a menu. */
async function chooseAction(run: RunState, ctx: ExtensionCommandContext): Promise<Action> {
  ctx.ui.notify([...transcriptLines(run, NO_PAINT, 120).slice(-40), run.transcript].join("\n"), "info");
  const choices = isLive(run) ? ["Steer", "Stop"] : run.status === "waiting" ? ["Stop"] : [];
  if (choices.length === 0) return undefined;
  return (await ctx.ui.select(oneLine(run.name), choices))?.toLowerCase() as Action;
}

async function act(
  action: NonNullable<Action>,
  manager: RunManager,
  run: RunState,
  ctx: ExtensionCommandContext,
): Promise<void> {
  if (action === "stop") return manager.stopForUser(run.id);
  const message = await ctx.ui.input(`Message for ${oneLine(run.name)}`);
  if (message?.trim() && !manager.steer(run.id, message, "user"))
    warn(ctx, `"${run.name}" ended before it could get this: ${message}`);
}

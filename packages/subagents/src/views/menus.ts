// `/subagents` for an RPC client, which can show only text and menus. Programs depend on these choices and their wording.

import { contentText } from "@earendil-works/pi-ai";
import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { truncateToWidth } from "@earendil-works/pi-tui";
import { printable } from "@pi-kin/prompt-sections/text";
import type { RunState } from "../data/run.ts";
import { isLive } from "../data/run.ts";
import { readEntries } from "../storage/transcript.ts";
import { oneLine, STATUS, summarizeCall } from "../wording.ts";
import type { Action } from "./actions.ts";
import { wrap } from "./format.ts";
import { withoutMessageTags } from "./markup.ts";
import { liveFirst } from "./tree.ts";

const WIDTH = 120;

/** The id of the run that the user picks. */
export async function chooseRun(all: readonly RunState[], ctx: ExtensionContext): Promise<string | undefined> {
  const runs = liveFirst(all);
  const labels = runs.map((run) => `${oneLine(run.name, 24)} · ${STATUS[run.status]} · ${run.id}`);
  return runs[labels.indexOf((await ctx.ui.select("Subagents", labels)) ?? "")]?.id;
}

/** Sends the end of the transcript, and then a menu if there is anything to choose. */
export async function chooseAction(run: RunState, ctx: ExtensionContext): Promise<Action | undefined> {
  const lines = [
    ...readEntries(run.transcript, run.ownOffset).flatMap(entryLines),
    ...[run.cause, run.worktreeNote].flatMap((text) => prose(text ?? "")),
  ];
  ctx.ui.notify([...lines.slice(-40), run.transcript].join("\n"), "info");
  const choices = isLive(run) ? ["Steer", "Stop"] : run.status === "waiting" ? ["Stop"] : [];
  if (choices.length === 0) return undefined;
  const choice = await ctx.ui.select(oneLine(run.name), choices);
  return (["steer", "stop"] as const).find((action) => action === choice?.toLowerCase());
}

const prose = (text: string): string[] => (text.trim() ? wrap(printable(text.trim()), WIDTH, " ") : []);
const cut = (text: string): string => truncateToWidth(text, WIDTH, "…");

function entryLines(entry: SessionEntry): string[] {
  if (entry.type === "custom_message") return prose(withoutMessageTags(contentText(entry.content)));
  if (entry.type === "compaction") return [" (compacted)"];
  if (entry.type !== "message") return [];
  const { message } = entry;
  if (message.role === "toolResult") return [cut(`   ${oneLine(contentText(message.content))}`)];
  if (message.role !== "assistant") return [];
  return message.content.flatMap((block) => {
    if (block.type === "toolCall") return [cut(` → ${summarizeCall(block.name, block.arguments)}`)];
    return block.type === "text" ? prose(block.text) : [];
  });
}

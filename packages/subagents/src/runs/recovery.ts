import { contentText } from "@earendil-works/pi-ai";
import type { Parent } from "../parent/session.ts";
import { endLeftovers } from "../runners/leftovers.ts";
import { causes } from "../wording.ts";
import { type Family, resultMail } from "./family.ts";
import { deliveredKeys, ledgerLines } from "./ledger.ts";
import { addUsage, isLive, NO_USAGE, type RunState } from "./state.ts";
import { readEntries } from "./transcript.ts";
import { closeWorktree } from "./worktree.ts";

/** Rebuilds a family from its session. Runs that a dead Pi left behind end as interrupted. */
export async function recover(family: Family, parent: Parent): Promise<void> {
  const entries = parent.ctx.sessionManager.getEntries();
  const lines = ledgerLines(entries, parent.sessionId);
  const delivered = deliveredKeys(entries, lines);
  for (const line of lines) {
    if ("run" in line) family.restore(line.run);
    const mail = "note" in line ? line.note : "run" in line && !isLive(line.run) && resultMail(line.run);
    if (mail && !delivered.has(mail.key)) family.outbox.post(mail);
  }
  for (const orphan of family.runs.filter(isLive)) await interrupt(family, orphan);
  // The user has only opened the session, so the model is not set going.
  family.outbox.deliver(parent, false);
}

async function interrupt(family: Family, run: RunState): Promise<void> {
  const replies = readEntries(run.transcript, run.legOffset).flatMap((entry) =>
    entry.type === "message" && entry.message.role === "assistant" ? [entry.message] : [],
  );
  family.restore({
    ...run,
    turns: replies.length,
    usage: replies.map(({ usage }) => usage).reduce(addUsage, NO_USAGE),
  });
  await endLeftovers(run.sessionId);
  family.end(run.id, {
    status: "interrupted",
    cause: causes.piEnded,
    text: replies
      .map(({ content }) => contentText(content).trim())
      .filter(Boolean)
      .join("\n\n"),
    worktreeNote: run.worktree && (await closeWorktree(run.worktree, false)),
  });
}

import { spawnSync } from "node:child_process";
import { contentText } from "@earendil-works/pi-ai";
import type { Parent } from "../parent/session.ts";
import { endLeftovers } from "../runners/leftovers.ts";
import { causes } from "../wording.ts";
import { type Family, resultKey, resultMail } from "./family.ts";
import { deliveredKeys, ledgerLines } from "./ledger.ts";
import { addUsage, isLive, NO_USAGE, type RunState } from "./state.ts";
import { readEntries } from "./transcript.ts";
import { closeWorktree } from "./worktree.ts";

/** Rebuilds a family from its session. Runs that a dead Pi left behind end as interrupted. */
export async function recover(family: Family, parent: Parent): Promise<void> {
  const entries = parent.ctx.sessionManager.getEntries();
  const lines = ledgerLines(entries, parent.sessionId);
  const delivered = deliveredKeys(entries, lines);
  const owners = new Map(lines.flatMap((line) => ("run" in line ? [[line.run.id, line] as const] : [])));
  const unfinished = [...owners.values()].filter(({ run }) => isLive(run) || !delivered.has(resultKey(run)));
  // Another Pi has this session open, and will finish these itself.
  const others = [...new Set(unfinished.map(({ pid }) => pid))].filter(isAnotherPi);
  const foreign = new Set(unfinished.filter(({ pid }) => others.includes(pid)).map(({ run }) => run.id));
  for (const line of lines) {
    if (foreign.has("run" in line ? line.run.id : "note" in line ? line.note.runId : "")) continue;
    if ("run" in line) family.restore(line.run);
    const mail = "note" in line ? line.note : "run" in line && !isLive(line.run) && resultMail(line.run);
    if (mail && !delivered.has(mail.key)) family.outbox.post(mail);
  }
  for (const orphan of family.runs.filter(isLive)) await interrupt(family, orphan);
  // The user has only opened the session, so the model is not set going.
  family.outbox.deliver(parent, false);
}

/** By its name too, since after a restart of the machine the number may be anybody's. */
function isAnotherPi(pid: number): boolean {
  if (pid === process.pid) return false;
  const { stdout } = spawnSync("ps", ["-o", "stat=,comm=", "-p", `${pid}`], { encoding: "utf8" });
  return /^\s*[^Z\s]\S*\s+(.*\/)?pi(-rpc)?\s*$/.test(stdout ?? "");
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

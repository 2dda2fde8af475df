// Takes what was written for a model and leaves what a person should read. A child's own text cannot hold our tags.

import type { RunState } from "../data/run.ts";
import { quoted, REMINDERS, toChild } from "../wording.ts";

export interface Report {
  kind: "result" | "note";
  runId: string;
  text: string;
}

/** The results and notes in a message or a tool result, without the advice on how the model can go on. */
export function reportsIn(text: string, runs: readonly RunState[]): Report[] {
  const tagged = text.matchAll(/^<subagent_(result|note) id="([^"]*)".*>\n([\s\S]*?)\n?^<\/subagent_\1>$/gm);
  return [...tagged].map(([, kind, runId = "", body = ""]) => {
    if (kind === "note") return { kind, runId, text: body };
    const run = runs.find(({ id }) => id === runId);
    const note = quoted(run?.worktreeNote ?? "");
    const own = (note && body.endsWith(note) ? body.slice(0, -note.length) : body).trim();
    return {
      kind: "result",
      runId,
      text: run?.status === "done" ? own : own.replace(/\n*^.*subagent\(\{resume: .*$(?![\s\S])/m, ""),
    };
  });
}

/** Something that a child was told. `notice` is from us, such as the order to wrap up. */
export interface Told {
  from: "task" | "user" | "parent" | "notice";
  text: string;
}

const SENDERS = { user: toChild.steer("", "user"), parent: toChild.steer("") };

export const withoutMessageTags = (text: string): string => text.replace(/^<\/?subagent_message>$/gm, "").trim();

const withoutReminder = (task: string): string =>
  Object.values(REMINDERS).reduce((text, line) => text.replace(`\n${line}`, ""), task);

/** The task in a brief and each message after it, or the messages that came together later. */
export function toldIn(content: string): Told[] {
  const brief = /^<subagent_brief>\n.*(?:\n<active_agent[\s\S]*?>|[\s\S]*?)\nTask:\n([\s\S]*)\n<\/subagent_brief>/.exec(
    content,
  );
  const messages = withoutMessageTags(content.slice(brief?.[0].length))
    .split(new RegExp(`\n\n(?=${SENDERS.user}|${SENDERS.parent})`))
    .filter(Boolean)
    .map((text): Told => {
      const from = (["user", "parent"] as const).find((sender) => text.startsWith(SENDERS[sender]));
      return from ? { from, text: text.slice(SENDERS[from].length) } : { from: "notice", text };
    });
  return brief ? [{ from: "task", text: withoutReminder(brief[1] ?? "") }, ...messages] : messages;
}

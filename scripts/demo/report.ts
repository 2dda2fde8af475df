import type { Reply, Request } from "@pi-kin/testkit";
import { CONVENTION } from "./project.ts";
import { childOf, replyTo } from "./story.ts";

/** Tells what happened, from the requests that the model received and from what Pi printed. */
export function report(requests: Request[], { answer, cacheReport }: { answer: string; cacheReport: string }): string {
  const imported = requests[0]?.system.split("\n").find((line) => line === CONVENTION);
  const denial = requests.find(({ last }) => last.startsWith("Denied:"))?.last;
  if (!imported) throw new Error("The demo went wrong: the referenced file is not in the prompt.");
  if (!denial) throw new Error("The demo went wrong: reading .env was not denied.");
  return [
    part("file-reference: AGENTS.md names @docs/conventions.md, so the prompt holds", imported),
    part("permission-system: the model ran `cat .env`, and got", denial),
    part("subagents: each request, and how many of its characters an earlier one began with", table(requests)),
    part("Pi's answer", answer),
    part("cache-inspector: the same session, as /cache shows it", cacheReport),
  ].join("\n\n");
}

function part(title: string, body: string): string {
  return `${title}:\n\n${body.trimEnd().replace(/^(?=.)/gm, "  ")}`;
}

function table(requests: Request[]): string {
  const row = (...[index, sender, size, cached, share, reply]: string[]): string =>
    `${index?.padStart(2)}  ${sender?.padEnd(16)}${size?.padStart(8)}${cached?.padStart(8)}${share?.padStart(6)}  ${reply}`;
  const rows = requests.map((request) => {
    const { index, text, cached } = request;
    const share = `${Math.floor((100 * cached) / text.length)}%`;
    return row(`${index + 1}`, senderOf(request), `${text.length}`, `${cached}`, share, inBrief(replyTo(request)));
  });
  return [row("#", "sender", "sent", "cached", "", "reply"), ...rows].join("\n");
}

function senderOf(request: Request): string {
  const args = childOf(request)?.args;
  return !args ? "parent" : args.agent ? `agent ${args.agent}` : `fork ${args.name}`;
}

function inBrief(reply: Reply): string {
  if (Array.isArray(reply)) return `starts ${reply.length} subagents`;
  return typeof reply === "object" && "name" in reply ? `${reply.name} ${Object.values(reply.args)[0]}` : "answers";
}

import type { Call, Reply, Script } from "./model/server.ts";

export function call(name: string, args: object = {}): Call {
  return { name, args };
}

/** A script that gives these replies one after another, and then "done". */
export function inTurn(...replies: (Reply | Script)[]): Script {
  let next = 0;
  return (request) => {
    const reply = replies[next++] ?? "done";
    return typeof reply === "function" ? reply(request) : reply;
  };
}

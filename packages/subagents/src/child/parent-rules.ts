import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Channel } from "../data/protocol.ts";

/** Puts each tool call to the parent first, whose extensions may be in a mode that this session's are not in. */
export function obeyParentRules(pi: ExtensionAPI, channel: Channel): void {
  const waiting = new Map<number, (reason: string | undefined) => void>();
  let lastId = 0;
  const settle = (id: number, reason: string | undefined): void => {
    waiting.get(id)?.(reason);
    waiting.delete(id);
  };
  channel.onCommand((command) => {
    if (command.type === "verdict") settle(command.id, command.reason);
    if (command.type === "abort") for (const id of waiting.keys()) settle(id, "Operation aborted");
  });
  pi.on("tool_call", async (call) => {
    const reason = await new Promise<string | undefined>((resolve) => {
      waiting.set(++lastId, resolve);
      channel.report({ type: "check", id: lastId, call });
    });
    return reason === undefined ? undefined : { block: true, reason };
  });
}

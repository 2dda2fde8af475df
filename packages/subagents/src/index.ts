import { fileURLToPath } from "node:url";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { addSection, answer, isSupportedPi, moveToolProse } from "@pi-kin/prompt-sections";
import { agentList } from "./agents/wording.ts";
import { registerCommands } from "./callers/commands.ts";
import { registerForExtensions } from "./callers/extensions.ts";
import { addCachePoints } from "./child/cache-points.ts";
import { registerTools } from "./declarations.ts";
import { lazyImport } from "./lazy.ts";
import { joinSession } from "./parent/lifecycle.ts";
import { launchOfThisProcess } from "./pi/command-line.ts";
import { rowRenderers } from "./views/row.ts";
import { delegationSection, RESULT_MESSAGE } from "./wording.ts";

const packageDir = fileURLToPath(new URL("..", import.meta.url));
const tools = lazyImport(() => import("./callers/tools.ts"));
const opening = lazyImport(() => import("./parent/open.ts"));

export default async function subagents(pi: ExtensionAPI): Promise<void> {
  if (!isSupportedPi()) return;
  const launch = launchOfThisProcess();
  if (launch) return (await import("./child/extension.ts")).registerChildOverIpc(pi, launch);

  const session = joinSession(pi, packageDir, async (opened) => (await opening()).reopen(opened));
  const { host } = session;

  moveToolProse(pi);
  addCachePoints(pi);
  addSection(pi, {
    name: "subagents",
    layer: "session",
    text: () =>
      pi.getActiveTools().includes("subagent") ? delegationSection(agentList(host().parent.agents())) : undefined,
  });

  const { renderMessage, ...toolRenderers } = rowRenderers(() => host()?.manager?.runs ?? []);
  registerTools(
    pi,
    {
      subagent: async (call) => (await tools()).delegate(host(), call),
      get_subagent_result: async (call) => (await tools()).getResult(host(), call),
      steer_subagent: async (call) => (await tools()).steer(host(), call),
    },
    toolRenderers,
  );
  pi.registerMessageRenderer(RESULT_MESSAGE, renderMessage);
  registerCommands(pi, host);
  registerForExtensions(pi, session);
  answer(pi.events, "run-agent", (wanted) => host().manager?.find(wanted.trim())?.agent ?? null);

  // The code for a run loads while the model writes its first answer. If that fails, a real call reports it.
  const stopListening = pi.on("after_provider_response", () => {
    stopListening();
    if (pi.getActiveTools().includes("subagent")) setImmediate(() => tools().catch(() => undefined));
  });
}

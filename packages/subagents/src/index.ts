import { fileURLToPath } from "node:url";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { addSection, isSupportedPi, moveToolProse } from "@pi-kin/prompt-sections";
import { launchOfThisProcess } from "./child/protocol.ts";
import { lazy } from "./lazy.ts";
import { joinSession } from "./parent/session.ts";
import { registerTools } from "./tools.ts";
import { renderMail } from "./views/row.ts";
import { delegationSection, MAIL } from "./wording.ts";

const packageDir = fileURLToPath(new URL("..", import.meta.url));
const handlers = lazy(() => import("./parent/handlers.ts"));
const commands = lazy(() => handlers().then(() => import("./views/commands.ts")));

export default async function subagents(pi: ExtensionAPI): Promise<void> {
  if (!isSupportedPi()) return;
  const launch = launchOfThisProcess();
  if (launch) return (await import("./child/role.ts")).playChildOverIpc(pi, launch);

  const parent = joinSession(pi, packageDir, async (session) => (await handlers()).openFamily(session));

  moveToolProse(pi);
  addSection(pi, {
    name: "subagents",
    layer: "session",
    text: () => (pi.getActiveTools().includes("subagent") ? delegationSection(parent().agents()) : undefined),
  });

  registerTools(pi, {
    subagent: async (call) => (await handlers()).delegate(parent(), call),
    get_subagent_result: async (call) => (await handlers()).getResult(parent(), call),
    steer_subagent: async (call) => (await handlers()).steer(parent(), call),
  });
  pi.registerMessageRenderer(MAIL, renderMail);

  const stopListening = pi.on("after_provider_response", () => {
    stopListening();
    // What it throws, a real call throws again to somebody who can act on it.
    const rehearse = () =>
      handlers()
        .then((loaded) => loaded.rehearse(parent()))
        .catch(() => undefined);
    if (pi.getActiveTools().includes("subagent")) setImmediate(rehearse);
  });

  pi.registerCommand("agents", {
    description: "List the agents, their files, tools and problems",
    handler: async (_args, ctx) => (await commands()).showAgents(parent(), ctx),
  });
  pi.registerCommand("subagents", {
    description: "Follow, steer or stop a subagent",
    handler: async (args, ctx) => (await commands()).manageRuns(parent(), args.trim(), ctx),
  });
}

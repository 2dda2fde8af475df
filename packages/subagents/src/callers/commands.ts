import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { lazyImport } from "../lazy.ts";
import type { Host } from "../parent/lifecycle.ts";

const agentsView = lazyImport(() => import("../views/agents.ts"));
const runsView = lazyImport(() => import("../views/runs.ts"));

export function registerCommands(pi: ExtensionAPI, host: () => Host): void {
  pi.registerCommand("agents", {
    description: "List the agents, their files, tools and problems",
    handler: async (_args, ctx) => (await agentsView()).showAgents(host().parent, ctx),
  });
  pi.registerCommand("subagents", {
    description: "Follow, steer or stop a subagent",
    handler: async (args, ctx) => (await runsView()).manageRuns(host().manager, args.trim(), ctx),
  });
}

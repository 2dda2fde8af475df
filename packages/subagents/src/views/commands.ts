export { showAgents } from "./agents.ts";
export { manageRuns } from "./runs.ts";

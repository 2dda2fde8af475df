// The three steps in a worktree's life, as a run sees them.
export { closeWorktree } from "./close.ts";
export { openWorktree } from "./open.ts";
export { planWorktree } from "./plan.ts";

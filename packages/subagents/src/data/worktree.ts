export interface Worktree {
  /** The top of the parent's checkout. */
  origin: string;
  path: string;
  /** The parent's files at the call, as a commit: its HEAD, or one on top that holds its uncommitted edits. */
  base: string;
  branch: string;
}

/** What became of a run's worktree. It is part of the run's stored state. */
export interface WorktreeOutcome {
  /** For the model. */
  readonly worktreeNote?: string;
}

import type { Run } from "@pi-kin/prompt-sections/subagents";
import { fullName } from "../data/models.ts";
import type { RunState } from "../data/run.ts";

/** A run as other extensions get it. It is a copy, so they cannot change ours. */
export function publicRun(run: RunState): Run {
  const { id, name, agent, parentId, status, activity, startedAt, endedAt, turns, usage, text, data, cause } = run;
  return {
    ...{ id, name, agent, parentId, status, activity, startedAt, endedAt, turns, text, cause },
    ...structuredClone({ usage, data }),
    model: fullName(run.model),
    task: run.task ?? "",
    startedBy: run.startedBy ?? "model",
    resultTo: run.resultTo ?? "model",
    toolCalls: run.effects?.toolCalls ?? run.toolCalls ?? 0,
    calls: [...run.calls],
    notes: [...(run.notes ?? [])],
    changedFiles: [...(run.effects?.changedFiles ?? [])],
    branch: run.work?.branch,
    worktreeNote: run.worktreeNote,
    transcript: run.transcript,
  };
}

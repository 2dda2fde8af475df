// A subagent's run as other extensions see it. All of it is plain data.

import type { JsonValue, ModelThinkingLevel, Usage } from "@earendil-works/pi-ai";

/** The `subagent` tool's arguments, without `background`: `resultTo` says who gets the result. */
export interface RunRequest<Schema = object> {
  task: string;
  /** A short label for the user. */
  name?: string;
  /** With none, the run is a fork of this conversation. */
  agent?: string;
  context?: "fork" | "shared" | "focused" | "append" | "replace" | "scoped" | "isolated";
  /** It can only read and search. */
  readOnly?: boolean;
  model?: string;
  thinking?: ModelThinkingLevel;
  cwd?: string;
  worktree?: boolean;
  isolation?: "process";
  /** Seconds. */
  timeout?: number;
  maxTurns?: number;
  /** The id or name of a run to continue, or whose question `task` answers. */
  resume?: string;
  /** A JSON Schema or a TypeBox type. The answer is checked against it, and comes as `data`. */
  schema?: Schema;
}

/**
 * - `caller`: only the extension. The model never sees the run.
 * - `conversation`: a message too, which starts no turn.
 * - `model`: a message too, which sets an idle model going.
 */
export type ResultTo = "caller" | "conversation" | "model";

/** The latest attempt of a run: each `resume` starts another under the same id. */
export interface Run<Data = JsonValue> {
  id: string;
  name: string;
  agent: string;
  /** `provider/id`. */
  model: string;
  /** Cut to one line of 2,000 characters. */
  task: string;
  startedBy: "model" | "script" | "user" | "extension" | "child";
  /** `call` is a tool call that waits for it. */
  resultTo: ResultTo | "call";
  /** The run that started it, for a child of a child. */
  parentId?: string;
  /** `waiting` has asked a question. Treat a status that you do not know as a failure. */
  status:
    | "queued"
    | "running"
    | "waiting"
    | "done"
    | "failed"
    | "timed_out"
    | "turn_limit"
    | "cost_limit"
    | "looping"
    | "stopped"
    | "interrupted";
  /** What it is doing, or why it waits. */
  activity: string;
  startedAt?: number;
  endedAt?: number;
  turns: number;
  toolCalls: number;
  /** Its latest tool calls, a line each, from the tool's name. */
  calls: string[];
  usage: Usage;
  /** Its answer, its question, or what it had found when it was cut short. */
  text: string;
  /** The answer under `schema`. It is kept until Pi ends; after that there is only `text`. */
  data?: Data;
  /** Why it is not `done`. */
  cause?: string;
  /** What it sent with `notify_parent`, when the result goes to the caller alone. */
  notes: string[];
  /** Written or edited with Pi's file tools. Known when it has ended. */
  changedFiles: string[];
  /** The branch that holds a worktree run's changes. */
  branch?: string;
  /** What became of its worktree, in words. */
  worktreeNote?: string;
  /** The path of its session file. */
  transcript: string;
}

/** A run that asks a question has `ended`, as `waiting`. It ends again when it is stopped, or after its answer. */
export type RunChange =
  | { type: "queued" | "started" | "progress" | "ended" }
  | { type: "steered"; message: string }
  | { type: "compacted"; reason: string; tokensBefore: number };

export type RunEvent = RunChange & { run: Run };

export type RunOrRefusal = { run: Run } | { refusal: string };

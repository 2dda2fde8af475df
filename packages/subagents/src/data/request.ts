import type { ThinkingLevel } from "@earendil-works/pi-agent-core";
import type { Agent } from "./agent.ts";
import type { Conversation } from "./snapshot.ts";
import type { Spec } from "./spec.ts";

/** What a caller asks for: the `subagent` tool's arguments. */
export interface RunRequest {
  task: string;
  name?: string;
  agent?: string;
  context?: string;
  background?: boolean;
  /** At most the tools of `explore`. */
  readOnly?: boolean;
  model?: string;
  thinking?: ThinkingLevel;
  cwd?: string;
  worktree?: boolean;
  isolation?: "process";
  timeout?: number;
  maxTurns?: number;
  resume?: string;
  schema?: Record<string, unknown>;
}

export interface Caller {
  kind: "model" | "script" | "user" | "extension" | "child";
  /** The id of the `subagent` call, for the model and its scripts. */
  callId?: string;
  resultTo: ResultTo;
  /** For the options of our peers that only an agent's file has here. */
  changeAgent?(agent: Agent): Agent;
  /** For a child: what it is, and its conversation at the call. */
  ancestor?: { spec: Spec; conversation: Conversation };
}

/**
 * Who gets a run's result.
 * - `call`: the tool call that waits for it. A background run has `model` instead.
 * - `model`: the conversation, as a message that starts a turn.
 * - `conversation`: the conversation, with no turn.
 * - `caller`: only whoever reads it from the manager. The model never sees it.
 */
export type ResultTo = "call" | "model" | "conversation" | "caller";

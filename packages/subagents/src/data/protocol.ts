// The messages between a child and its parent. They are plain data, so they can cross to another process.

import type { AgentMessage, AgentToolResult } from "@earendil-works/pi-agent-core";
import type { Usage } from "@earendil-works/pi-ai";
import type { ToolCallEvent } from "@earendil-works/pi-coding-agent";
import type { Identity } from "@pi-kin/prompt-sections";
import type { Change } from "./effects.ts";
import type { RunRequest } from "./request.ts";
import type { Conversation } from "./snapshot.ts";
import type { Spec } from "./spec.ts";

export interface Launch {
  spec: Spec;
  prefix?: AgentMessage[];
  identity: Identity;
  /** The parent has our guard, so the child may not run without it. */
  guarded: boolean;
}

export type Command =
  /** Starts the agent. The brief goes first if the child has not had it. */
  | { type: "prompt"; messages: string[] }
  /** Answers `turn`. */
  | { type: "go"; messages: string[]; overBudget?: boolean }
  /** Answers `delegate`. */
  | { type: "result"; callId: string; result: AgentToolResult<unknown> }
  /** Answers `which-agent`. */
  | { type: "agent"; run: string; agent: string | null }
  /** Answers `check`. With a reason, the call is refused. */
  | { type: "verdict"; id: number; reason?: string }
  | { type: "abort" };

export type Report =
  | { type: "reply"; text: string; promptTokens: number }
  | { type: "usage"; usage: Usage }
  | { type: "call"; id: string; tool: string; summary: string; mayChange: boolean }
  | { type: "returned"; id: string }
  | { type: "changed"; change: Change }
  | { type: "compacted"; reason: string; tokensBefore: number }
  | { type: "note"; message: string }
  | { type: "delegate"; callId: string; request: RunRequest; conversation: Conversation }
  /** Asks for the agent of one of the runs that it has started. */
  | { type: "which-agent"; run: string }
  /** Asks whether the parent's extensions allow a tool call. */
  | { type: "check"; id: number; call: ToolCallEvent }
  /** Asks to send its next request. */
  | { type: "turn" }
  | { type: "settled"; end: Settled };

/** What can make a child wrap up, or end it. */
export type Limit = "turn_limit" | "cost_limit" | "looping";

export type Settled =
  | { status: "done" | Limit }
  | { status: "waiting"; question: string }
  | { status: "failed" | "stopped"; cause: string };

export interface Channel {
  report(report: Report): void;
  onCommand(obey: (command: Command) => void): void;
}

/** RPC does not say when a dialog is withdrawn, so a child in its own process sets this status when none is open. */
export const DIALOGS_CLOSED = "pi-kin.subagents.dialogs-closed";

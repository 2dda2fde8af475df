// What a child and its parent say to each other. It is plain data, so it is the same in one process and across two.
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { Usage } from "@earendil-works/pi-ai";
import type { Identity } from "@pi-kin/prompt-sections";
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
  | { type: "go"; messages: string[] }
  | { type: "abort" };

export type Report =
  | { type: "reply"; text: string }
  | { type: "usage"; usage: Usage }
  | { type: "call"; tool: string; summary: string }
  | { type: "note"; message: string }
  /** Asks to send its next request. */
  | { type: "turn" }
  | { type: "settled"; end: Settled };

export type Settled =
  | { status: "done" | "turn_limit" }
  | { status: "waiting"; question: string }
  | { status: "failed" | "stopped"; cause: string };

export interface Channel {
  report(report: Report): void;
  onCommand(obey: (command: Command) => void): void;
}

/** RPC does not say when a dialog is withdrawn, so a child in its own process sets this status when none is open. */
export const DIALOGS_CLOSED = "pi-kin.subagents.dialogs-closed";

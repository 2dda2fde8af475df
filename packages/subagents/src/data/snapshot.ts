import type { AgentMessage, ThinkingLevel } from "@earendil-works/pi-agent-core";
import type { Api, AssistantMessage, Model } from "@earendil-works/pi-ai";
import type { SessionEntry, ToolInfo } from "@earendil-works/pi-coding-agent";

/** The parent at the time of a request for a run. A child is made from this, never from the live session. */
export interface ParentSnapshot extends ParentSetup, Conversation {}

/** The part of a snapshot that needs no conversation. */
export interface ParentSetup {
  sessionId: string;
  cwd: string;
  trusted: boolean;
  model: Model<Api>;
  thinking: ThinkingLevel;
  availableModels: Model<Api>[];
  tools: ParentTools;
  /** An extension has replaced one of Pi's file or shell tools. */
  replacesFileTools: boolean;
}

export interface Conversation {
  timestamp: number;
  /** What the parent last sent, after every extension's edits. */
  request: AgentMessage[];
  prompt: Prompt;
  /** The session's entries that `request` was made from. */
  branch: SessionEntry[];
  /** The tool call that asks for the run, if one does. */
  call?: ToolCallOrigin;
}

export interface ToolCallOrigin {
  assistant: AssistantMessage;
  /** The call in `assistant`: to `subagent` itself or, with `byScript`, to the script that called it. */
  id: string;
  byScript: boolean;
}

export interface ParentTools {
  /** Without those that the user left out on the command line. */
  registered: ToolInfo[];
  active: string[];
  /** The namespaces of MCP servers that are still connecting. */
  pending: string[];
}

/** A session's system text as it is sent, and the exact text of each section, which a forced text hides. */
export interface Prompt {
  text: string;
  sections: Record<string, string | null>;
}

export interface Folder {
  path: string;
  /** It is outside the parent's project. */
  outside: boolean;
}

import type { ThinkingLevel } from "@earendil-works/pi-agent-core";
import type { Identity } from "@pi-kin/prompt-sections";
import type { Filters } from "../discovery.ts";
import type { Worktree } from "../runs/worktree.ts";
import type { ContextName } from "./contexts.ts";
import type { Grant } from "./grants.ts";
import type { Opening } from "./head.ts";

/** Everything about one child, as plain data: it is stored for `resume`, and sent to a child's own process. */
export interface Spec {
  id: string;
  name: string;
  /** The child's own session. */
  sessionId: string;
  context: ContextName;
  model: { provider: string; id: string };
  thinking: ThinkingLevel;
  /** It sends its parent's cache routing key. */
  sharesRouting: boolean;
  cwd: string;
  /** `cwd` is outside the parent's project. */
  outside: boolean;
  worktree?: Worktree;
  isolation?: "process";
  head: ParentHead | OwnHead;
  /** For a child with its parent's history: the assistant message and the call that started it. */
  origin?: { timestamp: number; callId: string; briefAs: "tool-result" | "user-message" };
  brief: string;
  grant: Grant;
  /** The tools that it can call directly. With its own head, they are also the ones declared. */
  activeTools: string[];
  filters: Filters;
  timeout: number;
  maxTurns: number;
  schema?: object;
  identity: Omit<Identity, "attended" | "family">;
}

/** Its requests open with messages of its parent's, kept in this file beside its transcript. */
interface ParentHead {
  kind: "parent";
  prefixFile: string;
}

export interface OwnHead {
  kind: "own";
  /** The text from the parent's prompt or, outside the project, how to make it from the child's own. */
  opening: string | Opening;
  sessionLayer: boolean;
  agentLayer: string;
}

import type { JsonValue } from "@earendil-works/pi-ai";
import type { EventBus } from "@earendil-works/pi-coding-agent";

/** Raised only for a change that an older copy of the contract would misread. Adding a field is no such change. */
const VERSION = 1;

/** Who a child session is. Its spawner says so; a session that gets no answer is nobody's child. */
export interface Identity {
  /** The agent that it runs as. */
  agent: string;
  /** The run's name, as the user sees it. */
  name: string;
  parentSessionId: string;
  /** The family's project is the one that holds this folder, wherever the child works. */
  parentCwd: string;
  /** Whether that project is trusted. */
  trusted: boolean;
  /** Whether a person can answer a dialog. A child in its own process always seems to have a UI. */
  attended: boolean;
  /** Its head is its parent's, so its own prompt and tool list are never sent. */
  sharesHead: boolean;
  /** Its own context files are never sent: it has its parent's, or none. */
  inheritsContext: boolean;
  /** The `permission` fields of its agent's files, lowest first. */
  permissions: AgentRules[];
  /** Folders that it may read freely: its memory and its worktree. */
  ownFolders: string[];
  /** What the parent's guard gave as `family`. */
  family?: JsonValue;
}

export interface AgentRules {
  rules: JsonValue;
  file: string;
  /** False for an untrusted project's file, which may only tighten. */
  trusted: boolean;
}

/** What packages ask one another. Everything here is plain data, so it can cross to another process. */
export interface Questions {
  identity: { input: null; output: Identity };
  /** The guard's extension path, and what its instance in a child needs to share the mode and the approvals. */
  guard: { input: null; output: { path: string; family: JsonValue } };
  /** May this real path be read without anybody being asked? Only an outright denial says no. */
  "may-read": { input: string; output: { allowed: true } | { allowed: false; reason: string } };
}

/** On `failed`, show `problem` once and take the safe way: do not read, do not spawn, do not allow. */
export type Answer<T> = { status: "answered"; value: T } | { status: "absent" } | { status: "failed"; problem: string };

/** The envelope is the same in every version. */
interface Envelope {
  version: number;
  input: unknown;
  reply(version: number, value: Promise<unknown> | undefined): void;
}

/** Asks the packages of this session. Ask from `session_start` on, when all of them have loaded. */
export async function ask<Topic extends keyof Questions>(
  events: EventBus,
  topic: Topic,
  input: Questions[Topic]["input"],
): Promise<Answer<Questions[Topic]["output"]>> {
  const replies: { version: number; value: Promise<unknown> | undefined }[] = [];
  const envelope: Envelope = { version: VERSION, input, reply: (version, value) => replies.push({ version, value }) };
  events.emit(`pi-kin:${topic}`, envelope);
  const [reply, ...others] = replies;
  for (const other of others) other.value?.catch(() => undefined); // Unheard, its failure would end the process.
  if (!reply) return { status: "absent" };
  if (reply.version !== VERSION) {
    const problem = `Two pi-kin packages use different versions of their link (${VERSION} and ${reply.version}). Update them with "pi update --extensions".`;
    return { status: "failed", problem };
  }
  try {
    return { status: "answered", value: (await reply.value) as Questions[Topic]["output"] };
  } catch (error) {
    return { status: "failed", problem: `The pi-kin package that answers "${topic}" failed: ${error}` };
  }
}

/** Answers a question for this session. Call it in the extension's factory. */
export function answer<Topic extends keyof Questions>(
  events: EventBus,
  topic: Topic,
  respond: (input: Questions[Topic]["input"]) => Questions[Topic]["output"] | Promise<Questions[Topic]["output"]>,
): void {
  events.on(`pi-kin:${topic}`, (data) => {
    const { version, input, reply } = data as Envelope;
    reply(VERSION, version === VERSION ? Promise.resolve(input as Questions[Topic]["input"]).then(respond) : undefined);
  });
}

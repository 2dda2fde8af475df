// The client through which another extension uses @pi-kin/subagents, without importing it.

import type { JsonValue } from "@earendil-works/pi-ai";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Static, TSchema } from "typebox";
import { ask, listen, type Questions } from "./link.ts";
import type { ResultTo, Run, RunChange, RunEvent, RunRequest } from "./run.ts";

export type { ResultTo, Run, RunChange, RunEvent, RunRequest };

/** What `data` is under a TypeBox type, or under a JSON Schema that is written in place. */
type DataOf<Schema extends TSchema> = unknown extends Static<Schema> ? JsonValue : Static<Schema>;

export interface RunOptions {
  /** `caller` by default. */
  resultTo?: ResultTo;
  /** Stops the run. */
  signal?: AbortSignal;
  /** Hears of this run alone. */
  onEvent?(event: RunEvent): void;
}

/** A refusal rejects, with its cause. A run that goes wrong does not: read its `status`. An `id` may be a name. */
export interface Subagents {
  /** False when subagents is not installed, and in a subagent's own session. */
  isAvailable(): Promise<boolean>;
  /** Starts a run and waits until it has ended or asked a question. */
  run<const Schema extends TSchema>(request: RunRequest<Schema>, options?: RunOptions): Promise<Run<DataOf<Schema>>>;
  /** Returns once the run is in the queue. */
  start(request: RunRequest, options?: Pick<RunOptions, "resultTo">): Promise<Run>;
  /** The run once it has ended or asked a question. */
  wait(id: string): Promise<Run>;
  /** The run gets the message before its next turn. */
  steer(id: string, message: string): Promise<Run>;
  /** Returns when the run has ended. One that has ended already stays as it is. */
  stop(id: string): Promise<Run>;
  /** All of the session's runs, whoever started them, oldest first. */
  list(): Promise<Run[]>;
  /** Hears of every run, until the returned function is called. Call it in the factory to miss nothing at a `/reload`. */
  follow(listener: (event: RunEvent) => void): () => void;
}

const NOT_INSTALLED =
  "This needs the extension @pi-kin/subagents, which is not installed, is turned off or is too old.";
const IN_CHILD = "This is a subagent's own session. Only the top session can start or see runs.";

/** Make it in the factory, and use it from `session_start` on. It keeps no state of its own. */
export function subagentsOf({ events }: Pick<ExtensionAPI, "events">): Subagents {
  async function need<Topic extends keyof Questions>(
    topic: Topic,
    input: Questions[Topic]["input"],
  ): Promise<Questions[Topic]["output"]> {
    const answer = await ask(events, topic, input);
    if (answer.status === "answered") return answer.value;
    if (answer.status === "failed") throw new Error(answer.problem);
    throw new Error((await ask(events, "identity", null)).status === "absent" ? NOT_INSTALLED : IN_CHILD);
  }

  async function runOf<Topic extends "start-run" | "wait-run" | "steer-run" | "stop-run">(
    topic: Topic,
    input: Questions[Topic]["input"],
  ): Promise<Run> {
    const answer: Questions["start-run"]["output"] = await need(topic, input);
    if ("refusal" in answer) throw new Error(answer.refusal);
    return answer.run;
  }

  const client: Subagents = {
    isAvailable: async () => (await ask(events, "list-runs", null)).status === "answered",
    start: (request, { resultTo = "caller" } = {}) => runOf("start-run", { request, resultTo }),
    wait: (id) => runOf("wait-run", id),
    steer: (id, message) => runOf("steer-run", { id, message }),
    stop: (id) => runOf("stop-run", id),
    list: () => need("list-runs", null),
    follow: (listener) => listen(events, "run", listener),
    async run(request, { resultTo, signal, onEvent } = {}) {
      signal?.throwIfAborted();
      // Its first events come before its id.
      const early: RunEvent[] = [];
      let hear = (event: RunEvent): unknown => early.push(event);
      const unfollow = client.follow((event) => hear(event));
      const over = new AbortController();
      try {
        const { id } = await client.start(request, { resultTo });
        // After a `/reload` this copy's `pi` throws, and the run is the new copy's to stop.
        const stop = (): void => void client.stop(id).catch(() => undefined);
        if (signal?.aborted) stop();
        signal?.addEventListener("abort", stop, { signal: over.signal });
        hear = (event) => event.run.id === id && onEvent?.(event);
        early.splice(0).forEach(hear);
        return (await client.wait(id)) as never;
      } finally {
        unfollow();
        over.abort();
      }
    },
  };
  return client;
}

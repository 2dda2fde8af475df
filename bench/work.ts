// The one piece of work that every contender does, in real Pi against a scripted model.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import {
  call,
  createScene,
  type Files,
  type Reply,
  type Request,
  type Rpc,
  type Scene,
  type SceneOptions,
  type Script,
  until,
} from "@pi-kin/testkit";
import { type Llama, WORK } from "@pi-kin/testkit/llama";
import type { Contender } from "./contenders.ts";
import { endTree, memoryOf } from "./processes.ts";

const WORDS =
  "the a of to and in is that for each when with request cache parent child file returns value error reads list test session model result before after must never change keeps order name";
const ROLE = "You read the files that you are given, and report what they hold.";
const NEXT_PROMPT = "Thank you. What comes next?";
const PATIENCE_MS = 600_000;

export interface Job {
  children: number;
  /** How many 20 KB files the parent reads before it delegates. */
  history?: number;
  /** The size of AGENTS.md. Unset: 20 KB. */
  rulesBytes?: number;
  /** What each child reads, one file a request. Unset: two files of 2 KB. */
  parts?: { count: number; bytes: number };
  /** More arguments for the parent's calls. */
  args?: object;
  /** Goes on to the answer to the user's next prompt. */
  nextPrompt?: boolean;
  /** May give a reply in place of the usual one, after the delegation. A child's `turn` counts from 0. */
  intervene?: {
    child?(turn: number, pi: Rpc): Promise<Reply | undefined> | Reply | undefined;
    parent?(request: Request): Promise<Reply> | Reply | undefined;
  };
  /** A wire and a model other than the scene's usual ones. */
  host?: SceneOptions;
  /** Holds back every child's first answer until all have asked, and weighs the processes then. */
  atOnce?: boolean;
  llama?: Llama;
}

export interface Outcome {
  /** The parent's request whose answer hands out the tasks. */
  delegation: Request;
  /** Each child's requests. */
  children: Request[][];
  /** The parent's requests after the delegation. */
  returns: Request[];
  /** Resident megabytes of Pi and its descendants, in a job that runs at once. */
  memory: { atStart: number; atDelegation: number; withChildren: number };
}

/** Seeded prose that starts with its own name, by which a request shows that it holds the text. */
export function prose(name: string, bytes: number): string {
  const words = WORDS.split(" ");
  let state = [...name].reduce((hash, character) => Math.imul(hash, 31) + character.charCodeAt(0), 7);
  let text = `${markOf(name)}\n`;
  for (let count = 1; text.length < bytes; count++) {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    text += `${words[(state >>> 8) % words.length]}${count % 16 ? " " : ".\n"}`;
  }
  return text.slice(0, bytes);
}

const markOf = (name: string): string => `[text of ${name}]`;
export const holds = (request: Request, name: string): boolean => request.text.includes(markOf(name));
export const answerOf = (child: number): string => `Report ${child}: the files are in order.`;
const range = (length: number): number[] => Array.from({ length }, (_, index) => index);
const read = (path: string): Reply => ({ reasoning: `I need ${path} next.`, calls: [call("read", { path })] });

export function stage(
  contender: Contender,
  model: Script,
  files: Files = {},
  options: SceneOptions = {},
): Promise<Scene> {
  // Peers keep their runs' records in the temporary folder, and Pi its compiled extensions.
  const TMPDIR = join(WORK, "tmp");
  mkdirSync(TMPDIR, { recursive: true });
  const { extensions, args } = contender;
  const modelConfig = { contextWindow: 1_000_000 };
  return createScene({
    model,
    extensions,
    args,
    modelConfig,
    ...options,
    env: { TMPDIR },
    files: { ...contender.files, ...files },
  });
}

/** The parent reads its history, has each child read its files, and resumes. With no `delegate`, it reads them. */
export async function doWork(contender: Contender, job: Job): Promise<Outcome> {
  const history = range(job.history ?? 1).map((index) => `notes-${index}.txt`);
  const ids = range(job.children);
  const { parts = { count: 2, bytes: 2000 }, intervene, llama } = job;
  const filesOf = (id: number): string[] =>
    range(parts.count).map((part) => `part-${id}-${(10 + part).toString(36)}.txt`);
  const tasks = ids.map((id) => `Job ${id}: read ${filesOf(id).join(" and ")}, then report.`);
  const children: Request[][] = ids.map(() => []);
  const returns: Request[] = [];
  const memory = { atStart: 0, atDelegation: 0, withChildren: 0 };
  const weigh = (): number => (job.atOnce ? memoryOf(pi.pid) : 0);
  const allAsked = Promise.withResolvers<void>();
  let delegation: Request | undefined;
  let finished = false;

  async function child(id: number, request: Request): Promise<Reply> {
    children[id]?.push(request);
    if (job.atOnce && children[id]?.length === 1) {
      if (children.every((requests) => requests.length > 0)) {
        memory.withChildren = weigh();
        allAsked.resolve();
      }
      await allAsked.promise;
    }
    const unread = filesOf(id).find((name) => !holds(request, name));
    if (request.index > 50 * (job.children + history.length)) throw new Error(`A child is stuck at: ${request.last}`);
    const instead = await intervene?.child?.((children[id]?.length ?? 0) - 1, pi);
    return instead ?? (unread ? read(unread) : answerOf(id));
  }

  function parent(request: Request): Promise<Reply> | Reply {
    if (request.index === 0) memory.atStart = weigh();
    const note = history[request.index];
    if (note) return read(note);
    if (delegation) returns.push(request);
    else {
      delegation = request;
      memory.atDelegation = weigh();
      if (contender.delegate) return { reasoning: "I will hand these out.", ...contender.delegate(tasks, job.args) };
    }
    const instead = intervene?.parent?.(request);
    if (instead) return instead;
    const unread = contender.delegate ? undefined : ids.flatMap(filesOf).find((name) => !holds(request, name));
    if (unread) return read(unread);
    finished = !contender.delegate || ids.every((id) => request.text.includes(answerOf(id)));
    return finished ? "All is in order." : "I will wait for the reports.";
  }

  const script: Script = (request) => {
    const id = childOf(request, tasks);
    return id === undefined ? parent(request) : child(id, request);
  };
  const files = {
    "AGENTS.md": prose("AGENTS.md", job.rulesBytes ?? 20_000),
    "~/.pi/agent/agents/reader.md": `---\nname: reader\ndescription: Reads files\ntools: read, grep\n${contender.agent ?? ""}---\n${ROLE}\n`,
    ...Object.fromEntries(history.map((name) => [name, prose(name, 20_000)])),
    ...Object.fromEntries(ids.flatMap(filesOf).map((name) => [name, prose(name, parts.bytes)])),
  };
  const scene = await stage(contender, llama?.behind(script) ?? script, files, { upstream: llama?.url, ...job.host });
  const pi = scene.rpc();
  try {
    await pi.send({ type: "prompt", message: "Read the notes, then have the parts checked." });
    const describe = (): string =>
      `${contender.label}. The last request ends: ${scene.requests.at(-1)?.last.slice(0, 1500)}\n${pi.stderr()}`;
    await until(() => finished, describe, PATIENCE_MS);
    if (job.nextPrompt) {
      await pi.send({ type: "prompt", message: NEXT_PROMPT, streamingBehavior: "followUp" });
      await until(() => returns.some(({ text }) => text.includes(NEXT_PROMPT)), describe, PATIENCE_MS);
    }
    if (!delegation || !holds(delegation, history.at(-1) ?? "")) throw new Error(`No notes were read by ${describe()}`);
    return { delegation, children, returns, memory };
  } finally {
    endTree(pi.pid);
    await scene.close();
  }
}

/** A child has been handed one task and no report. A parent may see its tasks quoted, but only beside their reports. */
function childOf({ messages }: Request, tasks: string[]): number | undefined {
  const told = messages.filter(({ role }) => role !== "assistant").map(({ text }) => text);
  const mentioned = (words: string): boolean => told.some((text) => text.includes(words));
  const id = tasks.findIndex(mentioned);
  return id < 0 || tasks.some((_, other) => mentioned(answerOf(other))) ? undefined : id;
}

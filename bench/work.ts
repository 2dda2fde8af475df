// The one piece of work that every contender does, in real Pi against a scripted model.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import {
  call,
  createScene,
  type Files,
  type Reply,
  type Request,
  type Scene,
  type Script,
  until,
} from "@pi-kin/testkit";
import { type Llama, WORK } from "@pi-kin/testkit/llama";
import type { Contender } from "./contenders.ts";
import { endTree, memoryOf } from "./processes.ts";

const WORDS =
  "the a of to and in is that for each when with request cache parent child file returns value error reads list test session model result before after must never change keeps order name";
const ROLE = "You read the files that you are given, and report what they hold.";
const PATIENCE_MS = 180_000;

export interface Job {
  children: number;
  /** How many 20 KB files the parent reads before it delegates. */
  history?: number;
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
const filesOf = (child: number): string[] => [`part-${child}-a.txt`, `part-${child}-b.txt`];
const taskOf = (child: number): string => `Job ${child}: read ${filesOf(child).join(" and ")}, then report.`;
const answerOf = (child: number): string => `Report ${child}: both files are in order.`;
const range = (length: number): number[] => Array.from({ length }, (_, index) => index);
const read = (path: string): Reply => ({ reasoning: `I need ${path} next.`, calls: [call("read", { path })] });

export function stage(contender: Contender, model: Script, files: Files = {}): Promise<Scene> {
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
    env: { TMPDIR },
    files: { ...contender.files, ...files },
  });
}

/** The parent reads its history, has each child read two 2 KB files, and resumes. With no `delegate`, it reads them. */
export async function doWork(contender: Contender, job: Job): Promise<Outcome> {
  const history = range(job.history ?? 1).map((index) => `notes-${index}.txt`);
  const ids = range(job.children);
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
    return unread ? read(unread) : answerOf(id);
  }

  function parent(request: Request): Reply {
    if (request.index === 0) memory.atStart = weigh();
    const note = history[request.index];
    if (note) return read(note);
    if (delegation) returns.push(request);
    else {
      delegation = request;
      memory.atDelegation = weigh();
      if (contender.delegate) return { reasoning: "I will hand these out.", ...contender.delegate(ids.map(taskOf)) };
    }
    const unread = contender.delegate ? undefined : ids.flatMap(filesOf).find((name) => !holds(request, name));
    if (unread) return read(unread);
    finished = !contender.delegate || ids.every((id) => request.text.includes(answerOf(id)));
    return finished ? "All is in order." : "I will wait for the reports.";
  }

  const script: Script = (request) => {
    const id = childOf(request, ids);
    return id === undefined ? parent(request) : child(id, request);
  };
  const scene = await stage(contender, job.llama?.behind(script) ?? script, {
    "AGENTS.md": prose("AGENTS.md", 20_000),
    "~/.pi/agent/agents/reader.md": `---\nname: reader\ndescription: Reads files\ntools: read, grep\n${contender.agent ?? ""}---\n${ROLE}\n`,
    ...Object.fromEntries(history.map((name) => [name, prose(name, 20_000)])),
    ...Object.fromEntries(ids.flatMap(filesOf).map((name) => [name, prose(name, 2000)])),
  });
  const pi = scene.rpc();
  try {
    await pi.send({ type: "prompt", message: "Read the notes, then have the parts checked." });
    const describe = (): string =>
      `${contender.label}. The last request ends: ${scene.requests.at(-1)?.last.slice(0, 1500)}\n${pi.stderr()}`;
    await until(() => finished, describe, PATIENCE_MS);
    if (!delegation || !holds(delegation, history.at(-1) ?? "")) throw new Error(`No notes were read by ${describe()}`);
    return { delegation, children, returns, memory };
  } finally {
    endTree(pi.pid);
    await scene.close();
  }
}

/** A child has been handed one task and no report. A parent may see its tasks quoted, but only beside their reports. */
function childOf({ messages }: Request, ids: number[]): number | undefined {
  const told = messages.filter(({ role }) => role !== "assistant").map(({ text }) => text);
  const mentioned = (words: string): boolean => told.some((text) => text.includes(words));
  return ids.some((id) => mentioned(answerOf(id))) ? undefined : ids.find((id) => mentioned(taskOf(id)));
}

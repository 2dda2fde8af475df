// Counts the tokens that a real llama-server processes for one piece of work.
import type { Request } from "@pi-kin/testkit";
import { type LlamaProgram, type ModelKind, startLlama, type Template } from "@pi-kin/testkit/llama";
import type { Contender } from "./contenders.ts";
import type { Run } from "./trials.ts";
import { doWork, holds, type Job } from "./work.ts";

export const KNOWS = { all: "AGENTS.md and what the parent read", rules: "AGENTS.md", nothing: "neither" };
export const NO_RAM_CACHE = ["--cache-ram", "0"];

/** A parent with a 10 KB AGENTS.md has read 40 KB. */
const PARENT = { rulesBytes: 10_000, history: 2 };

export interface Host {
  program: LlamaProgram;
  template: Template;
  args?: string[];
  kind?: ModelKind;
}

export interface Cost {
  /** Every request after the parent's decision to delegate, an extension's own included. */
  total: number;
  firstChildRequest: number;
  /** All but the children's requests. */
  parent: number;
  /** What a child starts with. */
  knows: string;
  firstChild: { request: Request; processed: number }[];
}

/** Counts vary only with random names and with the order in which parallel children arrive, so few rounds do. */
export const roundsOf = (run: Run): number => Math.ceil(run.rounds / 3);

export async function costOf(contender: Contender, job: Job, { program, template, args, kind }: Host): Promise<Cost> {
  const llama = await startLlama(program, template, args, kind);
  try {
    const { children, delegation } = await doWork(contender, { ...PARENT, ...job, llama });
    const counted = llama.prefills.filter(({ request }) => request.index > delegation.index);
    const tokens = (prefills: typeof counted): number => prefills.reduce((sum, { processed }) => sum + processed, 0);
    const firstChild = counted.filter(({ request }) => children[0]?.includes(request));
    const first = firstChild[0]?.request ?? delegation;
    return {
      total: tokens(counted),
      firstChildRequest: tokens(firstChild.slice(0, 1)),
      parent: tokens(counted.filter(({ request }) => !children.flat().includes(request))),
      knows: holds(first, "notes-0.txt") ? KNOWS.all : holds(first, "AGENTS.md") ? KNOWS.rules : KNOWS.nothing,
      firstChild,
    };
  } finally {
    await llama.stop();
  }
}

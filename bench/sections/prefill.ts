// Tokens that a real llama-server has to process.
import type { Request } from "@pi-kin/testkit";
import { type LlamaProgram, startLlama, type Template } from "@pi-kin/testkit/llama";
import { BARE_PI, type Contender, nicobailon, piExample, piKin, tintinweb } from "../contenders.ts";
import { barChart } from "../report/chart.ts";
import { figure, spread, table, withUnit } from "../report/markdown.ts";
import { best, lossesTo, scoresOf } from "../scores.ts";
import { type Findings, interleave, type Run } from "../trials.ts";
import { doWork, holds } from "../work.ts";

const CONTEXTS = ["fork", "shared", "focused", "append", "replace", "scoped", "isolated"];
const KNOWS = { all: "AGENTS.md and what the parent read", rules: "AGENTS.md", nothing: "neither" };

interface Cost {
  /** From the parent's decision to delegate until its last answer. */
  total: number;
  firstChildRequest: number;
  parent: number;
  /** What a child starts with. */
  knows: string;
}

interface Host {
  program: LlamaProgram;
  template: Template;
  args?: string[];
}

async function costOf(contender: Contender, children: number, { program, template, args }: Host): Promise<Cost> {
  const llama = await startLlama(program, template, args);
  try {
    const outcome = await doWork(contender, { children, llama });
    const tokens = (requests: Request[]): number =>
      llama.prefills.reduce((sum, { request, processed }) => sum + (requests.includes(request) ? processed : 0), 0);
    const first = outcome.children[0]?.[0] ?? outcome.delegation;
    return {
      total: tokens([...outcome.children.flat(), ...outcome.returns]),
      firstChildRequest: tokens([first]),
      parent: tokens(outcome.returns),
      knows: holds(first, "notes-0.txt") ? KNOWS.all : holds(first, "AGENTS.md") ? KNOWS.rules : KNOWS.nothing,
    };
  } finally {
    await llama.stop();
  }
}

export async function prefill(run: Run): Promise<Findings> {
  const host: Host = { program: run.llama(), template: "strip-reasoning" };
  const floor = { ...BARE_PI, label: "The parent reads the files itself" };
  const ours = piKin();
  const defaults = [nicobailon(), tintinweb(), piExample()];
  const [tuned, blank] = [
    { tuned: true, limit: 1 },
    { tuned: true, limit: 1, blank: true },
  ];
  const others = [
    nicobailon(tuned),
    tintinweb(tuned),
    piKin({ context: "isolated" }),
    nicobailon(blank),
    tintinweb(blank),
  ];
  // Counts vary only with random names and with the order in which parallel children arrive.
  const rounds = Math.ceil(run.rounds / 3);
  const measured = await interleave([floor, ours, ...defaults, ...others], { rounds }, (one) => costOf(one, 3, host));
  const scores = scoresOf(measured, (cost) => cost.total);
  const [least, our] = [best(scores, (one) => one === floor), best(scores, (one) => one === ours)];
  const knows = (index: number): string => measured[index]?.results[0]?.knows ?? "";
  const rows = scores.map(({ contender, values, median }, index) => [
    contender.label,
    spread(values),
    withUnit(median / least, "×"),
    contender === floor ? "" : knows(index),
  ]);
  const groups = Object.values(KNOWS).map((known) => ({
    heading: `Children that start with ${known}`,
    bars: scores
      .filter((_, index) => knows(index) === known)
      .map(({ contender, median }) => ({ label: contender.label, value: median, ours: contender.maker === "pi-kin" })),
  }));
  const title = "Tokens prefilled for three children and the parent's return (fewer is better)";
  const bestPeer = best(scores, (one) => defaults.includes(one));
  return {
    blocks: [
      `![${title}](prefill.svg)`,
      table(
        ["", `Tokens, ${rounds} round${rounds > 1 ? "s" : ""}`, "Against no delegation", "A child starts with"],
        rows,
      ),
      `llama-server ${host.program.version}.`,
    ],
    marks: [
      { name: "Against the parent reading the files itself", value: our / least, limit: 1.4, unit: "×" },
      { name: "Against the best peer at its defaults", value: our / bestPeer, limit: 0.4, unit: "×" },
    ],
    losses: lossesTo(scores, our, "tokens"),
    files: { "prefill.svg": barChart(title, groups) },
  };
}

export async function contexts(run: Run): Promise<Findings> {
  const program = run.llama();
  const hosts: (Host & { label: string })[] = [
    { program, label: "Tools before the system text", template: "tools-before" },
    { program, label: "Tools after the system text", template: "tools-after" },
  ];
  const blocks: string[] = [];
  for (const host of hosts) {
    const rows: string[][] = [];
    for (const context of CONTEXTS) {
      console.error(`  ${host.template}: ${context}`);
      // Nothing is timed here, so two servers may run side by side.
      const [kept, lost] = await Promise.all([
        costOf(piKin({ context }), 1, host),
        costOf(piKin({ context }), 1, { ...host, args: ["--cache-ram", "0"] }),
      ]);
      rows.push([
        `\`${context}\``,
        ...[kept.firstChildRequest, kept.parent, kept.total, lost.parent, lost.total].map(figure),
      ]);
    }
    const heading = [
      "Child's first request",
      "Parent's return",
      "In all",
      "Return, `--cache-ram 0`",
      "In all, `--cache-ram 0`",
    ];
    blocks.push(table([host.label, ...heading], rows));
  }
  return { blocks: [...blocks, `llama-server ${program.version}.`], marks: [] };
}

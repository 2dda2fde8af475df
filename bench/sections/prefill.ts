// Tokens that a real llama-server has to process.
import { BARE_PI, nicobailon, piExample, piKin, tintinweb } from "../contenders.ts";
import { barChart } from "../report/chart.ts";
import { figure, spread, table, withUnit } from "../report/markdown.ts";
import { best, lossesTo, scoresOf } from "../scores.ts";
import { costOf, type Host, KNOWS, NO_RAM_CACHE, roundsOf } from "../tokens.ts";
import { type Findings, interleave, type Run } from "../trials.ts";

const CONTEXTS = ["fork", "shared", "focused", "append", "replace", "scoped", "isolated"];
const FLOOR = { ...BARE_PI, label: "The parent reads the files itself" };
const THREE = { children: 3 };

export async function prefill(run: Run): Promise<Findings> {
  const host: Host = { program: run.llama(), template: "strip-reasoning" };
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
  const rounds = roundsOf(run);
  const measured = await interleave([FLOOR, ours, ...defaults, ...others], { rounds }, (one) =>
    costOf(one, THREE, host),
  );
  const scores = scoresOf(measured, (cost) => cost.total);
  const [least, our] = [best(scores, (one) => one === FLOOR), best(scores, (one) => one === ours)];
  const knows = (index: number): string => measured[index]?.results[0]?.knows ?? "";
  const rows = scores.map(({ contender, values, median }, index) => [
    contender.label,
    spread(values),
    withUnit(median / least, "×"),
    contender === FLOOR ? "" : knows(index),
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
      { name: "Against the parent reading the files itself", value: our / least, limit: 1.2, unit: "×" },
      { name: "Against the best peer at its defaults", value: our / bestPeer, limit: 0.4, unit: "×" },
    ],
    losses: lossesTo(scores, our, "tokens"),
    files: { "prefill.svg": barChart(title, groups) },
  };
}

/** Named agents, which do not have their parent's history. */
export async function agents(run: Run): Promise<Findings> {
  const program = run.llama();
  const ours = piKin({ agent: "explore" });
  const contenders = [FLOOR, ours, nicobailon({ named: true }), tintinweb({ named: true }), piExample()];
  const models = [
    { kind: "attention", label: "Attention model", limit: 1.25 },
    { kind: "hybrid", label: "Hybrid model", limit: 1.6 },
  ] as const;
  const findings: Required<Pick<Findings, "blocks" | "marks" | "losses">> = { blocks: [], marks: [], losses: [] };
  for (const { kind, label, limit } of models) {
    const host: Host = { program, template: "strip-reasoning", kind };
    const measured = await interleave(contenders, { rounds: roundsOf(run) }, (one) => costOf(one, THREE, host));
    const scores = scoresOf(measured, (cost) => cost.total);
    const [least, our] = [best(scores, (one) => one === FLOOR), best(scores, (one) => one === ours)];
    const rows = scores.map(({ contender, values, median }, index) => [
      contender.label,
      spread(values),
      withUnit(median / least, "×"),
      contender === FLOOR ? "" : (measured[index]?.results[0]?.knows ?? ""),
    ]);
    findings.blocks.push(table([label, "Tokens", "Against no delegation", "A child starts with"], rows));
    findings.marks.push({ name: `${label}: against no delegation`, value: our / least, limit, unit: "×" });
    findings.losses.push(...lossesTo(scores, our, `tokens on the ${kind} model`));
  }
  return findings;
}

export async function background(run: Run): Promise<Findings> {
  const host: Host = { program: run.llama(), template: "strip-reasoning", args: NO_RAM_CACHE };
  const ours = piKin();
  const contenders = [
    { ...ours, flag: "background" },
    { ...nicobailon(), flag: "async" },
    { ...tintinweb(), flag: "run_in_background" },
  ];
  const measured = await interleave(contenders, { rounds: roundsOf(run) }, async (one) => {
    const total = async (detached: boolean): Promise<number> =>
      (await costOf(one, { ...THREE, nextPrompt: true, args: { [one.flag]: detached } }, host)).total;
    return { foreground: await total(false), background: await total(true) };
  });
  const [waiting, detached] = [
    scoresOf(measured, (cost) => cost.foreground),
    scoresOf(measured, (cost) => cost.background),
  ];
  const ratios = detached.map(({ median }, index) => median / (waiting[index]?.median ?? 0));
  const rows = detached.map(({ contender, values }, index) => [
    contender.label,
    spread(waiting[index]?.values ?? []),
    spread(values),
    withUnit(ratios[index] ?? Number.NaN, "×"),
  ]);
  return {
    blocks: [table(["Tokens", "Foreground", "Background", "Ratio"], rows)],
    marks: [{ name: "Background against foreground", value: ratios[0] ?? Number.NaN, limit: 1.15, unit: "×" }],
    losses: lossesTo(
      detached,
      best(detached, ({ maker }) => maker === ours.maker),
      "tokens in the background",
    ),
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
        costOf(piKin({ context }), { children: 1 }, host),
        costOf(piKin({ context }), { children: 1 }, { ...host, args: NO_RAM_CACHE }),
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

// What a child's next request costs on llama-server after the child is told something mid-task.
import { call, type Reply, type Rpc } from "@pi-kin/testkit";
import { type Contender, nicobailon, piKin, tintinweb } from "../contenders.ts";
import { figure, table } from "../report/markdown.ts";
import { costOf, type Host } from "../tokens.ts";
import type { Findings, Run } from "../trials.ts";
import { answerOf, type Job } from "../work.ts";

const WORDS = "Count the blank lines too.";
const SCHEMA = { type: "object", properties: { report: { type: "string" } }, required: ["report"] };

interface Telling {
  label: string;
  /** Matches the end of the child's first request after it was told. */
  sign: RegExp;
  /** For each maker that it is measured on. */
  jobs: Partial<Record<Contender["maker"], () => Pick<Job, "args" | "intervene">>>;
}

const TELLINGS: Telling[] = [
  {
    label: "An answer to its question",
    sign: new RegExp(WORDS),
    jobs: {
      "pi-kin": () => ({
        args: { name: "job" },
        intervene: {
          child: (turn) => (turn === 1 ? thought(call("ask_parent", { question: "Which lines count?" })) : undefined),
          parent: ({ last }) =>
            last.includes("Which lines count?") ? thought(call("subagent", { resume: "job", task: WORDS })) : undefined,
        },
      }),
    },
  },
  {
    label: "A steering message",
    sign: new RegExp(WORDS),
    jobs: {
      "pi-kin": () => ({
        args: { name: "job" },
        intervene: { child: (turn, pi) => (turn === 1 ? steerByCommand(pi) : undefined) },
      }),
      tintinweb: () => steered({ name: "job" }, () => call("steer_subagent", { agent_id: "job", message: WORDS })),
      nicobailon: () =>
        steered({}, (started) => {
          return call("subagent", {
            action: "steer",
            id: /[\da-f]{8}-[\da-f-]{27}/.exec(started)?.[0],
            message: WORDS,
          });
        }),
    },
  },
  {
    label: "The turn limit",
    sign: /turn limit/i,
    jobs: { "pi-kin": () => ({ args: { maxTurns: 2 } }), tintinweb: () => ({ args: { max_turns: 2 } }) },
  },
  {
    label: "A correction to fit the schema",
    sign: /does not fit the schema/,
    jobs: {
      "pi-kin": () => ({
        args: { schema: SCHEMA },
        intervene: { child: (turn) => (turn > 2 ? JSON.stringify({ report: answerOf(0) }) : undefined) },
      }),
    },
  },
];

function thought(one: ReturnType<typeof call>): Reply {
  return { reasoning: "This needs settling first.", calls: [one] };
}

/**
 * On a local server our child runs only while its parent waits, so the user steers it. A prompt to the parent would hide
 * the cost: it makes the template drop the history's reasoning in the parent's request, before the child's.
 */
async function steerByCommand(pi: Rpc): Promise<undefined> {
  const handled = pi.prompt("/subagents job");
  for (const value of ["Steer", WORDS]) pi.respond(await pi.dialog(), { value });
  await handled;
  return undefined;
}

/** The parent's first answer after the start comes when the child's second request is under way, and steers it. */
function steered(args: object, steer: (started: string) => ReturnType<typeof call>): Pick<Job, "args" | "intervene"> {
  const [asked, sent] = [Promise.withResolvers<void>(), Promise.withResolvers<undefined>()];
  let started: string | undefined;
  return {
    args,
    intervene: {
      child(turn) {
        if (turn !== 1) return undefined;
        asked.resolve();
        return sent.promise;
      },
      parent({ last }) {
        if (started === undefined) {
          started = last;
          return asked.promise.then(() => thought(steer(last)));
        }
        sent.resolve(undefined);
        return undefined;
      },
    },
  };
}

/** Undefined where the telling has no job for the contender. */
async function tokensAfter(
  { label, sign, jobs }: Telling,
  contender: Contender,
  host: Host,
): Promise<number | undefined> {
  const job = jobs[contender.maker]?.();
  if (!job) return undefined;
  const { firstChild } = await costOf(contender, { children: 1, ...job }, host);
  const told = firstChild.slice(1).find(({ request }) => sign.test(request.last));
  if (!told) throw new Error(`${label} never reached the child of ${contender.label}.`);
  return told.processed;
}

export async function later(run: Run): Promise<Findings> {
  const host: Host = { program: run.llama(), template: "strip-reasoning" };
  const contenders = [piKin(), nicobailon(), tintinweb()];
  const findings: Findings = { blocks: [], marks: [], losses: [] };
  const rows: string[][] = [];
  for (const telling of TELLINGS) {
    console.error(`  ${telling.label}`);
    const counts: (number | undefined)[] = [];
    for (const contender of contenders) counts.push(await tokensAfter(telling, contender, host));
    const [our = Number.NaN] = counts;
    rows.push([telling.label, ...counts.map((count) => (count === undefined ? "not measured" : figure(count)))]);
    findings.marks.push({ name: telling.label, value: our, limit: 2999, unit: "tokens" });
    for (const [index, count = our] of counts.entries()) {
      if (count < our)
        findings.losses?.push(
          `${telling.label}, ${contenders[index]?.label}: ${figure(count)} tokens against our ${figure(our)}.`,
        );
    }
  }
  return { ...findings, blocks: [table(["Tokens after", ...contenders.map(({ label }) => label)], rows)] };
}

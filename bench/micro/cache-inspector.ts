// What the inspector does for each request, and what it keeps. Needs node --expose-gc.
import { createLedger, type Ledger, type Thread } from "../../packages/cache-inspector/src/data.ts";
import { record } from "../../packages/cache-inspector/src/ledger.ts";
import { countBlocks, layOut } from "../../packages/cache-inspector/src/requests/layout.ts";
import type { Measurement } from "../sections/micro.ts";
import { median, pairedRatio, TENFOLD } from "../trials.ts";
import { prose } from "../work.ts";

const RESULT = prose("result", 4000);
const TOOLS = ["read", "bash", "edit", "write"].map((name) => ({ name, description: prose(name, 600) }));

const TURNS = {
  "OpenAI completions": (id: string) => [
    { role: "assistant", tool_calls: [{ id, type: "function", function: { name: "read", arguments: "{}" } }] },
    { role: "tool", tool_call_id: id, content: RESULT },
  ],
  Anthropic: (id: string) => [
    { role: "assistant", content: [{ type: "tool_use", id, name: "read", input: {} }] },
    { role: "user", content: [{ type: "tool_result", tool_use_id: id, content: RESULT }] },
  ],
};

/** A payload of about 4 KB for each turn. It shares no string with any other, which is the dearest case. */
function payload(wire: keyof typeof TURNS, turns: number, system = "You help."): unknown {
  const messages = Array.from({ length: turns }, (_, turn) => TURNS[wire](`call_${turn}`)).flat();
  return JSON.parse(JSON.stringify({ model: "m", system, tools: TOOLS, messages }));
}

const newThread = (): Thread => ({ session: "s", expectedBreaks: [] });

function send(ledger: Ledger, thread: Thread, body: unknown): void {
  const usage = { promptTokens: 100_000, cachedTokens: 99_500, writtenTokens: 0 };
  const model = { model: "p/m", api: "anthropic-messages", prices: { input: 3e-6, read: 3e-7, miss: 3.75e-6 } };
  const request = { parts: layOut(body), blocks: countBlocks(body, model.api), sentAt: 0, edits: [], toolOwners: {} };
  record(ledger, thread, { ...request, ...model, ...usage, failed: false });
}

function msEach(make: (round: number) => unknown): number {
  const [ledger, thread] = [createLedger(), newThread()];
  const times = Array.from({ length: 41 }, (_, round) => {
    const body = make(round);
    const start = performance.now();
    send(ledger, thread, body);
    return performance.now() - start;
  });
  return median(times);
}

const kept: unknown[] = [];

function megabytesKept(work: () => unknown): number {
  const heap = (): number => {
    if (!globalThis.gc) throw new Error("This needs node --expose-gc.");
    globalThis.gc();
    return process.memoryUsage().heapUsed / 2 ** 20;
  };
  const before = heap();
  kept.push(work());
  return heap() - before;
}

const clock = (round: number): string => `It is ${new Date(round * 1000).toISOString()}.`;

function brokenSession(requests: number): unknown {
  const [ledger, thread] = [createLedger(), newThread()];
  for (let round = 0; round < requests; round++) send(ledger, thread, payload("Anthropic", 10, clock(round)));
  return [ledger, thread];
}

export async function measure(): Promise<Measurement[]> {
  const anthropic = (turns: number): number => msEach(() => payload("Anthropic", turns));
  const tenTimes = await pairedRatio(
    5,
    () => anthropic(1000),
    () => anthropic(100),
  );
  const [ledger, parent] = [createLedger(), newThread()];
  send(ledger, parent, payload("Anthropic", 100));
  const forks = (): Thread[] =>
    Array.from({ length: 14 }, () => {
      const fork = { ...parent, child: { name: "fork", sharesHead: true }, inherited: true };
      send(ledger, fork, payload("Anthropic", 101));
      return fork;
    });
  const ms = { unit: "ms", mark: 2 };
  return [
    { name: "a 400 KB OpenAI completions request", value: msEach(() => payload("OpenAI completions", 100)), ...ms },
    { name: "a 400 KB Anthropic request", value: anthropic(100), ...ms },
    { name: "the same with a break", value: msEach((round) => payload("Anthropic", 100, clock(round))), ...ms },
    { name: "ten times the request", value: tenTimes, unit: "×", mark: TENFOLD },
    { name: "kept for 14 forks of a 400 KB parent", value: megabytesKept(forks), unit: "MB", mark: 0.4 },
    { name: "kept after 1,000 broken requests", value: megabytesKept(() => brokenSession(1000)), unit: "MB" },
    {
      name: "kept after 10,000 broken requests",
      value: megabytesKept(() => brokenSession(10_000)),
      unit: "MB",
      mark: 2,
    },
  ];
}

import { existsSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, utimesSync } from "node:fs";
import { dirname } from "node:path";
import { createSandbox } from "@pi-kin/testkit";
import { call } from "@pi-kin/testkit/vitest";
import { expect, onTestFinished, test } from "vitest";
import { prune } from "../src/storage/prune.ts";
import { SharedItems } from "../src/storage/shared.ts";
import { readEntries } from "../src/storage/transcript.ts";
import { delegate, entriesOf, holds, story, subagents, THIRD_PARTY } from "./support.ts";

const sizeOf = (folder) => readdirSync(folder).reduce((sum, name) => sum + statSync(`${folder}/${name}`).size, 0);
const runsIn = (session) => entriesOf(session).flatMap(({ data }) => data?.run ?? []);

function scratch(files) {
  const sandbox = createSandbox(files);
  onTestFinished(sandbox.remove);
  return sandbox;
}

test("a fork in each of 30 turns stores less than three times the session, and each can be opened and resumed", async () => {
  const turns = Array.from({ length: 30 }, (_, n) => n);
  const s = await story({
    files: { ...THIRD_PARTY, ...Object.fromEntries(turns.map((n) => [`${n}.txt`, `file ${n} says é\n`.repeat(900)])) },
    // With the forcer, no two of the parent's requests start alike.
    extensions: ["~/forcer.ts", subagents],
    args: ["--session", "../session.jsonl"],
    modelConfig: { contextWindow: 1_000_000 },
    replies: {
      parent({ last }) {
        const n = /^(turn|file) (\d+)/.exec(last);
        if (n)
          return n[1] === "turn" ? call("read", { path: `${n[2]}.txt` }) : delegate(`r${n[2]}`, { name: `r${n[2]}` });
        return last === "back" ? delegate("GO_ON", { resume: "r20" }) : "ok";
      },
    },
  });
  const prompts = turns.map((n) => `turn ${n}`);
  await s.print(prompts.slice(0, 25));
  await s.print([...prompts.slice(25), "back"]);
  const session = s.path("~/session.jsonl");
  const run = runsIn(session).at(-1);
  expect([run.name, run.leg, run.status, s.from("r29").length]).toEqual(["r20", 2, "done", 1]);
  holds(...s.from("r20"));
  expect(sizeOf(dirname(run.transcript)) / statSync(session).size).toBeLessThan(3);

  const replies = (offset) =>
    readEntries(run.transcript, offset).filter(({ message }) => message?.role === "assistant");
  expect([replies(run.ownOffset).length, replies(run.legOffset).length]).toEqual([2, 1]);
  expect((await s.print("what happened?", { extensions: [], args: ["--session", run.transcript] })).code).toBe(0);
  const opened = s.requests.at(-1).messages.map(({ text }) => text);
  expect([opened[0], ...opened.slice(-2)]).toEqual([expect.stringContaining(session), "R20_ANSWER", "what happened?"]);
});

test.each([undefined, "process"])("a resumed fork's extensions see all that it inherited (%s)", async (isolation) => {
  const keeper = `export default (pi) => {
    pi.on("input", () => void pi.appendEntry("keeper", "KEPT_STATE"));
    pi.on("tool_call", (e, ctx) => e.toolName === "read" ? { block: true, reason: JSON.stringify(ctx.sessionManager.getBranch()) } : undefined) }`;
  const s = await story({
    files: { "~/keeper.ts": keeper },
    extensions: [subagents, "~/keeper.ts"],
    args: ["--session", "../session.jsonl"],
    replies: {
      parent: [delegate("alpha", { name: "alpha", isolation }), "ok", delegate("GO_ON", { resume: "alpha" })],
      alpha: ["first", call("read", { path: "x" })],
    },
  });
  await s.print("FIRST_PROMPT");
  expect(readFileSync(runsIn(s.path("~/session.jsonl"))[0].transcript, "utf8")).not.toContain("FIRST_PROMPT");
  await s.print("again");
  expect(s.from("alpha")[2].last).toMatch(/KEPT_STATE.*FIRST_PROMPT/);
  holds(...s.from("alpha"));
});

test("the shared file survives a torn write, a second writer and its own removal", () => {
  const { project, path } = scratch();
  const [first, second] = [new SharedItems(project), new SharedItems(project)];
  const messages = (count) => Array.from({ length: count }, (_, n) => ({ role: "user", content: `\t${n}\n\ud800` }));
  first.savePrefix("a", messages(300));
  const file = path(readdirSync(project)[0]);
  const once = statSync(file).size;
  second.savePrefix("b", messages(301));
  expect(statSync(file).size - once).toBeLessThan(once / 20);
  truncateSync(file, statSync(file).size - 5);
  first.savePrefix("c", messages(302));
  expect([second.prefixOf("a"), second.prefixOf("c")]).toEqual([messages(300), messages(302)]);
  expect(() => first.prefixOf("b")).toThrow("pruned or removed");
  rmSync(file);
  first.savePrefix("d", messages(3));
  expect(second.prefixOf("d")).toEqual(messages(3));
});

test("above 1 GiB the oldest sessions go, then this session's oldest transcripts, but nothing in use", async () => {
  const { project, path, write } = scratch();
  // Sparse files: hours since the last write, and hundreds of MiB.
  const store = (files) => {
    for (const [name, [hours, size]] of Object.entries(files)) {
      write({ [name]: "" });
      truncateSync(path(name), size * 100 * 1024 ** 2);
      const time = new Date(Date.now() - hours * 3_600_000);
      for (const one of [path(name), dirname(path(name))]) utimesSync(one, time, time);
    }
    return async () => {
      await prune(project, path("subagents/own"), (file) => file.endsWith("live"));
      return Object.keys(files).filter((name) => existsSync(path(name)));
    };
  };
  const others = store({
    "subagents/a/x": [9, 4],
    "results/b": [8, 4],
    "subagents/c/x": [7, 4],
    "subagents/d/x": [0, 4],
  });
  expect(await others()).toEqual(["subagents/c/x", "subagents/d/x"]);
  const own = store({ "subagents/own/live": [30, 3], "subagents/own/old": [20, 3], "subagents/own/new": [10, 3] });
  expect(await own()).toEqual(["subagents/own/live", "subagents/own/new"]);
  expect(readdirSync(path("subagents"))).toEqual(["d", "own"]);
});

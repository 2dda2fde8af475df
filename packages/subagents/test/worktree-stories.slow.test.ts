import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { call, until } from "@pi-kin/testkit/vitest";
import { expect, test } from "vitest";
import { briefOf, delegate, isRunning, results, story } from "./support.ts";

const bash = (command) => call("bash", { command });
const inTree = (task, more) => delegate(task, { worktree: true, name: task, ...more });
const settings = (values) => ({ "~/.pi/agent/subagents.json": JSON.stringify({ maxConcurrent: 16, ...values }) });
const trees = (s) => readdirSync(s.path("~/.pi/agent/pi-kin/worktrees"));

async function repository(replies, files) {
  const s = await story({
    replies,
    args: ["--session", "../session.jsonl"],
    files: { "a.txt": "a\n", "z.txt": "z\n", ".gitignore": "node_modules\n.env\nbuild\n", ...settings(), ...files },
  });
  s.git("init", "-q");
  s.git("add", ".");
  s.git("commit", "-qm", "start");
  return s;
}

test("a child runs the project's tests, after a setup that no untrusted project chose", async () => {
  const s = await repository(
    { parent: [inTree("alpha")], alpha: [bash("node test.js")] },
    {
      ...settings({ worktreeSetup: "printf BUILT > built.txt" }),
      ".pi/subagents.json": '{ "worktreeSetup": "touch ~/untrusted" }',
      ".worktreeinclude": ".env\n",
      "test.js": `console.log(require("dep"), ...[".env", "built.txt"].map((name) => require("fs").readFileSync(name, "utf8")))`,
    },
  );
  s.write({ "node_modules/dep/index.js": "module.exports = 'DEP'", ".env": "ENV", "build/out": "" });
  await s.print("go");
  expect(briefOf(s.from("alpha")[0])).toContain("Not copied from your parent: build/.");
  expect([s.from("alpha")[1].last, existsSync(s.path("~/untrusted"))]).toEqual(["DEP ENV BUILT\n", false]);
  expect([s.requests.at(-1).last, trees(s)]).toEqual([expect.stringContaining("It changed no file"), []]);
});

test("checkouts that Esc or kill -9 cuts short are not work, and the run can be resumed", async () => {
  const four = ["one", "two", "three", "four"].map((name) => inTree(name));
  const s = await repository(
    {
      parent: ({ last }) => ({ four, go: inTree("alpha"), back: delegate("GO_ON", { resume: "alpha" }) })[last] ?? "ok",
      alpha: [bash("cat a.txt z.txt")],
    },
    { ".gitattributes": "z.txt filter=slow\n", "~/hold": "" },
  );
  s.git("config", "filter.slow.smudge", "echo $$ >> ~/filters; while [ -e ~/hold ]; do sleep 0.1; done; cat");
  const filters = () =>
    (existsSync(s.path("~/filters")) ? readFileSync(s.path("~/filters"), "utf8").match(/\d+/g) : []) ?? [];
  const rpc = s.rpc();
  await rpc.send({ type: "prompt", message: "four" });
  await until(() => filters().length === 4);
  await rpc.send({ type: "abort" });
  expect([trees(s), filters().filter(isRunning)]).toEqual([[], []]);

  await rpc.send({ type: "prompt", message: "go" });
  await until(() => filters().length === 5);
  process.kill(rpc.pid, "SIGKILL");
  await rpc.exited;
  await s.print("what happened?");
  expect(s.requests.at(-1).text).toMatch(/status="interrupted">[^<]*It left no changes/);
  expect([trees(s), filters().filter(isRunning), s.git("branch", "--list", "pi-kin/*")]).toEqual([[], [], ""]);
  rmSync(s.path("~/hold"));
  await s.print("back");
  expect(results(s.from("alpha")[1]).at(-1)).toBe("a\nz\n");
});

test("the user reads a run's diff and applies it, is asked about a conflict, and discards", async () => {
  const s = await repository({
    parent: [[inTree("alpha"), inTree("beta")], "All done."],
    alpha: [bash("echo from alpha >> a.txt")],
    beta: [bash("echo from beta > z.txt")],
  });
  const terminal = await s.terminal({ columns: 60 });
  await terminal.submit("go");
  expect(await terminal.waitFor("All done.")).toMatch(/pi-kin\/alpha-\w+ · 1 file \+1 -0/);
  await terminal.submit("/subagents diff alpha");
  await terminal.waitFor(/a.txt\n @@.*\n {2}a\n \+from alpha/);
  terminal.press("a");
  await terminal.waitFor("Applied pi-kin/alpha");
  expect([s.git("status", "--short"), readFileSync(s.path("a.txt"), "utf8")]).toEqual([" M a.txt", "a\nfrom alpha\n"]);

  s.write({ "z.txt": "mine\n" });
  await terminal.submit("/subagents diff beta");
  await terminal.waitFor("a apply");
  terminal.press("a");
  await terminal.waitFor("conflict with it in z.txt");
  terminal.press("Escape");
  await until(() => !terminal.screen().includes("conflict with it"));
  await terminal.submit("/subagents diff beta");
  await terminal.waitFor("x discard");
  terminal.press("x");
  await terminal.waitFor("Discard its work?");
  terminal.press("Enter");
  const screen = await terminal.waitFor("Discarded pi-kin/beta");
  expect(screen).toMatch(/\+1 -0 · applied[\s\S]*\+1 -1 · discarded/);
  expect([readFileSync(s.path("z.txt"), "utf8"), s.git("branch", "--list", "pi-kin/*")]).toEqual(["mine\n", ""]);
});

import { existsSync } from "node:fs";
import { call, REPO } from "@pi-kin/testkit/vitest";
import { expect, test } from "vitest";
import { agentFile, delegate, results, story, subagents, THIRD_PARTY } from "./support.ts";

const planMode = `${REPO}/node_modules/@earendil-works/pi-coding-agent/examples/extensions/plan-mode/index.ts`;
const files = { "~/.pi/agent/agents/worker.md": agentFile("tools: read, write, bash"), "a.txt": "A_TEXT" };
const tries = (name) => [
  call("write", { path: `${name}-written`, content: "x" }),
  call("bash", { command: `touch ${name}-touched` }),
  call("bash", { command: "cat a.txt" }),
];

test("/plan binds named agents, in this process and in their own, and a resumed run, until it is switched off", async () => {
  const s = await story({
    extensions: [planMode, subagents],
    files,
    replies: {
      parent: [
        delegate("early", { agent: "worker", name: "early" }),
        "ok",
        [
          delegate("named", { agent: "worker" }),
          delegate("apart", { agent: "worker", isolation: "process" }),
          delegate("again", { resume: "early" }),
        ],
        "ok",
        delegate("late", { agent: "worker" }),
      ],
      early: ["first", tries("early")],
      named: [tries("named")],
      apart: [tries("apart")],
      late: [tries("late")],
    },
  });
  const rpc = s.rpc();
  for (const prompt of ["one", "/plan", "two", "/plan", "three"]) await rpc.prompt(prompt);
  for (const name of ["early", "named", "apart"]) {
    expect(results(s.from(name).at(-1)).slice(-3)).toEqual([
      expect.stringMatching(/write (is not allowed|not found)/),
      expect.stringContaining("Plan mode: command blocked"),
      expect.stringContaining("A_TEXT"),
    ]);
  }
  const made = ["early", "named", "apart", "late"].flatMap((name) => [`${name}-written`, `${name}-touched`]);
  expect(made.filter((file) => existsSync(s.path(file)))).toEqual(["late-written", "late-touched"]);
});

test("a mode that is kept in memory binds a running fork, and a question is asked once", async () => {
  const s = await story({
    extensions: [subagents, "~/lock.ts"],
    files: {
      "~/lock.ts": `export default (pi) => {
        let locked = false;
        pi.registerCommand("lock", { handler: () => { locked = true; pi.setActiveTools(["read", "bash", "subagent"]) } });
        pi.on("tool_call", async ({ toolName, input }, ctx) => {
          if (toolName !== "bash") return;
          if (locked) return { block: true, reason: "LOCKED" };
          if (!(await ctx.ui.confirm("Run?", input.command))) return { block: true, reason: "DECLINED" };
          input.command += "+";
        });
      }`,
    },
    replies: {
      parent: [delegate("alpha")],
      alpha: [
        call("bash", { command: "echo hi" }),
        async () => {
          await rpc.send({ type: "prompt", message: "/lock" });
          return tries("alpha").slice(0, 2);
        },
      ],
    },
  });
  const rpc = s.rpc();
  const finished = rpc.prompt("go");
  rpc.respond(await rpc.dialog(), { confirmed: true });
  await finished;
  expect(rpc.events.filter(({ method }) => method === "confirm")).toHaveLength(1);
  expect(results(s.from("alpha").at(-1)).slice(-3)).toEqual([
    expect.stringMatching(/^hi\+\s*$/),
    expect.stringContaining("write is switched off"),
    "LOCKED",
  ]);
});

test("/plan binds a grandchild, also after /reload and where the parent never had write", async () => {
  const s = await story({
    extensions: [planMode, subagents, "~/reloader.ts"],
    settings: { defaultTools: ["read", "bash"] },
    files: { ...files, ...THIRD_PARTY, "~/.pi/agent/agents/lead.md": agentFile("tools: read, write, bash, Agent") },
    replies: {
      parent: [delegate("free", { agent: "worker" }), "ok", delegate("lead", { agent: "lead" })],
      free: [tries("free")],
      lead: [delegate("below", { agent: "worker" })],
      below: [tries("below")],
    },
  });
  const rpc = s.rpc();
  for (const prompt of ["one", "/plan", "/again", "two"]) await rpc.prompt(prompt);
  expect(results(s.from("below")[1]).at(-1)).toContain("A_TEXT");
  const made = ["free", "below"].flatMap((name) => [`${name}-written`, `${name}-touched`]);
  expect(made.filter((file) => existsSync(s.path(file)))).toEqual(["free-written", "free-touched"]);
});

import { call } from "@pi-kin/testkit/vitest";
import { expect, test } from "vitest";
import { readRequest } from "../src/declarations.ts";
import { briefOf, delegate, results, story, subagents } from "./support.ts";

test.each([
  [
    {
      prompt: "t",
      description: "d",
      subagent_type: "Explore",
      run_in_background: true,
      max_turns: 3,
      isolation: "worktree",
    },
    { task: "t", name: "d", agent: "Explore", background: true, maxTurns: 3, worktree: true },
  ],
  [
    { task: "t", async: true, context: "fresh", timeoutMs: 5000, name: "n", description: "d", read_only: true },
    { task: "t", background: true, context: "shared", timeout: 5, name: "n", readOnly: true },
  ],
  [
    { task: "t", inherit_context: true, schema: '{"type":"string"}' },
    { task: "t", context: "fork", schema: { type: "string" } },
  ],
  [
    { task: "t", model: "default", isolation: "none", timeout: 0, maxTurns: 0, schema: {}, resume: false },
    { task: "t" },
  ],
  [{ task: "t", thinking: "inherit", agent: "", cwd: null, max_turns: "0", timeoutMs: 0, extra: null }, { task: "t" }],
  [
    { task: "t", maxRuntimeMs: 2000, outputSchema: false, isolated: false, agent: " " },
    { task: "t", timeout: 2 },
  ],
])("the arguments %j", (given, meant) => {
  expect(readRequest(given)).toEqual(meant);
});

test("an argument that asks for fewer tools than a child would get is refused", () => {
  expect(() => readRequest({ task: "t", isolated: true })).toThrow("Unknown argument: isolated.");
});

test("another tool's names run what was asked for, and an unknown argument starts nothing", async () => {
  const s = await story({
    replies: {
      parent: [
        [
          call("subagent", { prompt: "alpha", subagent_type: "explore", name: "a" }),
          delegate("beta", { tools: "read" }),
        ],
        call("get_subagent_result", { agent_id: "a" }),
      ],
    },
  });
  await s.print("go");
  expect(briefOf(s.from("alpha")[0])).toContain('<active_agent name="explore"/>');
  expect(s.from("beta")).toEqual([]);
  const [, refused, fetched] = results(s.from("parent")[2]);
  expect(refused).toMatch(/^Unknown argument: tools\. Nothing was done\. Call again with only these: task, /);
  expect(fetched).toContain("ALPHA_ANSWER");
});

test("the guard is told a run's agent under every spelling of its id that resumes it", async () => {
  const probe = `export default (pi) => pi.on("tool_call", ({ input }) => input.resume && void pi.events.emit(
    "pi-kin:run-agent", { version: 1, input: input.resume, reply: (_, agent) => agent.then(console.error) }))`;
  const again = ({ last }) => delegate("more", { resume: /id="(\w+)"/.exec(last)[1].toUpperCase() });
  const s = await story({
    files: { "~/probe.ts": probe },
    extensions: [subagents, "~/probe.ts"],
    replies: { parent: [delegate("alpha", { agent: "explore" }), again] },
  });
  expect((await s.print("go")).stderr).toBe("explore\n");
  expect(s.from("alpha")).toHaveLength(2);
});

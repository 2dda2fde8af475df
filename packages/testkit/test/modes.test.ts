import { expect, test } from "vitest";
import { call, inTurn, scene } from "../src/vitest.ts";

const readThenAnswer = () => inTurn({ reasoning: "Look first.", calls: [call("read", { path: "a.txt" })] }, "all read");
const files = { "a.txt": "FILE_TEXT" };

test.each(["openai-completions", "openai-responses", "anthropic-messages"])("Pi works through %s", async (api) => {
  const s = await scene({ api, files, model: readThenAnswer() });
  expect(await s.print("go")).toEqual({ code: 0, stdout: "all read\n", stderr: "" });
  const [first, second] = s.requests;
  expect(first.system).toMatch(/^You are a coding assistant/);
  expect(first.tools).toContain("read");
  expect(second.messages).toEqual([
    { role: "user", text: "go", calls: [] },
    { role: "assistant", text: "", calls: ["read"] },
    { role: "tool", text: "FILE_TEXT", calls: [] },
  ]);
  expect([first.cached, second.cached]).toEqual([0, first.text.length]);
});

test("over RPC, a prompt settles and a command's dialog can be answered", async () => {
  const ask = `export default (pi) => pi.registerCommand("ask", { handler: async (_, ctx) => ctx.ui.notify(await ctx.ui.input("Name?")) })`;
  const s = await scene({ files: { ...files, "~/ask.ts": ask }, extensions: ["~/ask.ts"], model: readThenAnswer() });
  const rpc = s.rpc();
  await rpc.prompt("go");
  expect(s.requests).toHaveLength(2);
  const asking = rpc.prompt("/ask");
  rpc.respond(await rpc.dialog(), { value: "pi" });
  await asking;
  expect(rpc.notices()).toEqual(["pi"]);
  expect(await rpc.quit()).toBe(0);
});

test("in a terminal, the answer reaches the screen", async () => {
  const s = await scene({ files, model: readThenAnswer() });
  const terminal = await s.terminal({ columns: 60 });
  await terminal.submit("go on then");
  expect(await terminal.waitFor("all read")).toContain("read a.txt");
});

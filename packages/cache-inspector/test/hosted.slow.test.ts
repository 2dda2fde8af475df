import { HOSTED, hosted } from "@pi-kin/testkit/hosted";
import { call, extensionSource, inTurn, scene } from "@pi-kin/testkit/vitest";
import { expect, test } from "vitest";
import { args, files, inspector, readReport } from "./support.ts";

const extensions = [inspector, extensionSource("subagents")];
const read = (path) => call("read", { path });
const delegate = (more) => call("subagent", { task: "Look.", ...more });
// The head is below Gemini's minimum, and above the others'.
const large = {
  ...files,
  "AGENTS.md": "Name things well.\n".repeat(200),
  "b.txt": "A line of the file that was read.\n".repeat(900),
};
const work = () => inTurn(read("b.txt"), delegate(), read("a.txt"), "seen", delegate({ context: "shared" }), "seen");

test.each(["Anthropic", "Bedrock", "OpenAI", "Codex", "Gemini"])(
  "on %s, a session with children has the provider's figures and no break that is not one",
  async (host) => {
    const s = await scene({ ...hosted(host), model: work(), files: large, extensions, args });
    await s.print(["one", "two"]);
    const { requests, breaks, totals } = readReport(s);
    expect(breaks).toEqual([]);
    expect(requests.map(({ cachedTokens }) => cachedTokens)).toEqual(s.requests.map(({ bill }) => bill.cached));
    expect(totals.saved).toBeGreaterThan(0);
  },
);

test("on Radius, a child's own session id is no break", async () => {
  const s = await scene({ api: "pi-messages", model: work(), files: large, extensions, args });
  await s.print(["one", "two"]);
  const { childTotals, breaks } = readReport(s);
  expect([childTotals.requests, breaks]).toEqual([3, []]);
});

test("on Bedrock, a dozen calls in one turn pass the lookback limit", async () => {
  const calls = Array.from({ length: 12 }, () => read("a.txt"));
  const model = inTurn(read("b.txt"), calls);
  const s = await scene({ ...hosted("Bedrock"), model, files: large, extensions: [inspector], args });
  await s.print("one");
  const [, earlier, later] = s.requests.map(({ bill }) => bill);
  const { cacheWrite, cacheRead } = HOSTED.Bedrock.cost;
  const tokens = earlier.prompt - later.cached;
  expect(readReport(s).breaks).toMatchObject([
    { request: 3, cause: "lookback", tokens, cost: expect.closeTo((tokens * (cacheWrite - cacheRead)) / 1e6, 4) },
  ]);
});

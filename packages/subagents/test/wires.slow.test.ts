import { hosted } from "@pi-kin/testkit/hosted";
import { call } from "@pi-kin/testkit/vitest";
import { expect, test } from "vitest";
import { count, delegate, holds, story } from "./support.ts";

const thinking = (...calls) => ({ reasoning: "Let me think.", calls });
const read = thinking(call("read", { path: "a.txt" }));

/** What every hosted API asks: a user opens, the model does not close, and each call has its result. */
function expectWellFormed({ messages }) {
  const sent = messages.filter(({ role }) => role !== "system");
  expect([sent[0].role, sent.at(-1).role === "assistant"]).toEqual(["user", false]);
  expect(sent.filter(({ role }) => role === "tool")).toHaveLength(sent.flatMap(({ calls }) => calls).length);
}

test.each([
  ["Anthropic", undefined],
  ["Bedrock", "process"],
  ["OpenAI", undefined],
  ["Gemini", "process"],
])("on %s a fork keeps its prefix through a question, a turn limit and a restart (%s)", async (host, isolation) => {
  const s = await story({
    ...hosted(host),
    files: { "a.txt": "A_TEXT" },
    replies: {
      parent: [
        read,
        thinking(delegate("alpha", { name: "a", isolation })),
        delegate("ANSWERED", { resume: "a", maxTurns: 1 }),
        { reasoning: "Hm.", text: "Done." },
        delegate("AGAIN", { resume: "a", maxTurns: 9 }),
      ],
      alpha: [thinking(call("ask_parent", { question: "Which?" })), read, { reasoning: "Hm.", text: "Partly." }],
    },
  });
  await s.print(["go", "/run beta"]);
  await s.print("more", { args: ["-c"] });
  const [alpha, parent] = [s.from("alpha"), s.from("parent")];
  holds(parent[1], ...alpha);
  holds(parent[3], ...s.from("beta"));
  expect(alpha.slice(1).map(({ last }) => /ANSWERED|turn limit|AGAIN/.exec(last)?.[0])).toEqual([
    "ANSWERED",
    "turn limit",
    "AGAIN",
  ]);
  s.requests.forEach(expectWellFormed);
});

test("a fork that has compacted has its brief once, and still takes a message", async () => {
  const s = await story({
    api: "anthropic-messages",
    files: { "a.txt": "A_TEXT" },
    settings: { compaction: { keepRecentTokens: 1 } },
    replies: {
      parent: [delegate("alpha", { name: "a", maxTurns: 3 }), delegate("AGAIN", { resume: "a", maxTurns: 9 })],
      alpha: [read, { ...read, usage: { prompt: 199_000, cached: 0 } }, read],
    },
  });
  await s.print("go");
  const after = s.from("alpha").filter(({ text }) => text.includes("SUMMARY_ANSWER"));
  holds(...after);
  expect(after.map(({ messages }) => count(JSON.stringify(messages), "<subagent_brief>"))).toEqual([1, 1, 1]);
  expect(after.at(-1).last).toContain("AGAIN");
  after.forEach(expectWellFormed);
});

import { expect, test } from "vitest";
import { createBilling } from "../src/model/billing.ts";

const LONG = "word ".repeat(4000);
const marker = { cache_control: { type: "ephemeral" } };
const point = { cachePoint: {} };
const times = (count, item) => Array(count).fill(item);

/** A request that opens with a long user message and goes on with `more`, marked as Pi marks it. */
const REQUESTS = {
  "anthropic-messages": (more, last = { type: "text", text: "Go on." }) => ({
    messages: [
      {
        role: "user",
        content: more
          ? [{ type: "text", text: LONG }, ...more, { ...last, ...marker }]
          : [{ type: "text", text: LONG, ...marker }],
      },
    ],
  }),
  "bedrock-converse-stream": (more) => ({
    messages: [{ role: "user", content: [{ text: LONG }, ...(more ? [...more, { text: "Go on." }] : []), point] }],
  }),
  "openai-responses": (more = []) => ({ input: [{ role: "user", content: LONG }, ...more] }),
  "openai-codex-responses": (more = []) => ({ input: [{ role: "user", content: LONG }, ...more] }),
  "google-generative-ai": (more = []) => ({ contents: [{ role: "user", parts: [{ text: LONG }, ...more] }] }),
};
const [text, user] = [
  { type: "text", text: "a" },
  { role: "user", content: "a" },
];

test.for([
  ["anthropic-messages", "19 positions on", { more: times(18, text) }, true],
  ["anthropic-messages", "20 positions on", { more: times(19, text) }, false],
  ["anthropic-messages", "after a run of 30 results", { more: times(30, { type: "tool_result" }) }, true],
  ["anthropic-messages", "with other thinking", { body: { thinking: { type: "adaptive" } } }, false],
  ["anthropic-messages", "before the first answer has begun", { unanswered: true }, false],
  ["anthropic-messages", "after 4 minutes", { minutes: 4 }, true],
  ["anthropic-messages", "after 6 minutes", { minutes: 6 }, false],
  ["anthropic-messages", "on another model", { body: { model: "other" } }, false],
  ["bedrock-converse-stream", "after 18 results", { more: times(18, { toolResult: {} }) }, true],
  ["bedrock-converse-stream", "after 19 results", { more: times(19, { toolResult: {} }) }, false],
  ["openai-responses", "20 endings on", { more: times(20, user), minutes: 29 }, true],
  ["openai-responses", "21 endings on", { more: times(21, user) }, false],
  ["openai-responses", "with a longer message", { body: { input: [{ role: "user", content: `${LONG}.` }] } }, false],
  ["openai-responses", "under another key", { body: { prompt_cache_key: "other" } }, false],
  ["openai-responses", "with other effort", { body: { reasoning: { effort: "low" } } }, false],
  ["openai-codex-responses", "under another key", { body: { prompt_cache_key: "other" } }, true],
  ["openai-codex-responses", "under another session", { headers: { "session-id": "other" } }, false],
  ["google-generative-ai", "30 parts on", { more: times(30, text) }, true],
  ["google-generative-ai", "with another system text", { body: { systemInstruction: "other" } }, false],
])("%s, %s", ([api, , { more = [], body, headers = {}, minutes = 0, unanswered }, hits]) => {
  let now = 0;
  const charge = createBilling(() => now);
  const first = charge({ api, headers: {}, body: REQUESTS[api]() });
  expect(first.bill).toMatchObject({ cached: 0, written: api.startsWith("google") ? 0 : first.bill.prompt });
  if (!unanswered) first.answered();
  now += minutes * 60_000;
  const { bill } = charge({ api, headers, body: { ...REQUESTS[api](more), ...body } });
  expect(bill.cached).toBe(hits ? first.bill.prompt : 0);
});

test("a prompt below the minimum is not cached, and a fifth marker is refused", () => {
  const charge = createBilling();
  const request = (count) => ({
    api: "anthropic-messages",
    body: { messages: times(count, { content: [{ ...text, ...marker }] }) },
  });
  charge(request(4)).answered();
  expect(charge(request(4)).bill).toMatchObject({ cached: 0, written: 0 });
  expect(() => charge(request(5))).toThrow("5 cache markers");
});

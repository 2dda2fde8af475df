import { call, inTurn, scene } from "@pi-kin/testkit/vitest";
import { expect, test } from "vitest";
import { assertPrefixHeld, comparePrefix, requestParts } from "../src/prefix.ts";

const breaker = `export default (pi) => pi.on("before_agent_start", ({ prompt, systemPromptOptions }) => {
  if (prompt === "stamp") systemPromptOptions.sections.clock = "12:00";
  if (prompt === "narrow") pi.setActiveTools(["read"]);
})`;

test.each(["openai-completions", "openai-responses", "anthropic-messages"])("on Pi's %s requests", async (api) => {
  const model = inTurn({
    reasoning: "Look.",
    calls: [call("read", { path: "a.txt" }), call("read", { path: "b.txt" })],
  });
  const s = await scene({
    api,
    model,
    files: { "a.txt": "A_TEXT", "~/breaker.ts": breaker },
    extensions: ["~/breaker.ts"],
  });
  await s.print(["one", "two", "stamp", "narrow"]);
  const bodies = s.requests.map(({ body }) => body);
  const [, second, third, stamped, narrowed] = bodies;
  assertPrefixHeld(bodies.slice(0, 3));
  expect(() => assertPrefixHeld(bodies)).toThrow(
    /^Request 4 keeps \d+ of the \d+ characters of request 3\. It broke in system:.*12:00/s,
  );
  expect(comparePrefix(stamped, narrowed).break.where).toBe("tool bash");
  expect(comparePrefix(stamped, narrowed, "system-first").break.where).toBe("system");
  const edited = JSON.parse(JSON.stringify(third).replace("A_TEXT", "A_EDIT"));
  expect(comparePrefix(second, edited).break).toEqual({
    where: expect.stringMatching(/^message \d/),
    before: expect.stringContaining("A_TEXT"),
    after: expect.stringContaining("A_EDIT"),
  });
  expect(comparePrefix(third, second).break.where).toMatch(/^message \d/);
});

test("a tool added at the end is named, not what it pushed back", () => {
  const request = (...names) => ({ tools: names.map((name) => ({ name })), system: "s", messages: [] });
  expect(comparePrefix(request("a"), request("a", "b")).break.where).toBe("tool b");
});

test("a recording that holds no requests cannot pass", () => {
  expect(() => assertPrefixHeld([{ messages: [] }])).toThrow("needs two requests");
  for (const body of [undefined, {}, '{"messages":[]}'])
    expect(() => assertPrefixHeld([body, body])).toThrow("Request 1 is not");
});

test("effort markers may move, and tools that lead the input are tools", () => {
  const [tools, system, user] = [
    { type: "additional_tools", role: "developer", tools: [{ name: "read" }] },
    { role: "developer", content: "Help." },
    { role: "user", content: "one" },
  ];
  for (const marker of [{ type: "configuration_update" }, { role: "system", output_config: { effort: "low" } }]) {
    const first = { input: [tools, system, user, marker] };
    assertPrefixHeld([first, { input: [tools, system, user, { role: "user", content: "two" }, marker] }]);
    expect(requestParts(first).map(({ where }) => where)).toEqual(["tool read", "system", "message 1 (user)"]);
  }
});

const claude = "us.anthropic.claude-sonnet-4-6";
const token = `a.${btoa(JSON.stringify({ "https://api.openai.com/auth": { chatgpt_account_id: "a" } }))}.c`;

/** The payload that Pi's own provider code builds. The hook throws, so nothing is sent. */
async function payloadOf(api, messages, sessionId) {
  const { streamSimple } = await import(`@earendil-works/pi-ai/api/${api}`);
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const limits = { contextWindow: 99_000, maxTokens: 1000, input: ["text", "image"], cost };
  const model = { id: claude, name: claude, api, provider: "p", baseUrl: "http://127.0.0.1:0", ...limits };
  const payloads = [];
  const onPayload = (seen) => {
    payloads.push(seen);
    throw new Error("seen");
  };
  const env = { AWS_BEDROCK_SKIP_AUTH: "1", AWS_REGION: "us-east-1" };
  const { errorMessage } = await streamSimple(
    model,
    { messages },
    { apiKey: token, sessionId, onPayload, env },
  ).result();
  expect(errorMessage).toContain("seen");
  return payloads[0];
}

test.each([
  "bedrock-converse-stream",
  "google-generative-ai",
  "openai-codex-responses",
  "mistral-conversations",
  "pi-messages",
])("on Pi's %s payloads, only what the model reads counts", async (api) => {
  let requests = 0;
  const send = ({ rules = "Be brief.", tools = ["read", "bash"], first = "one" }, ...more) => {
    const timestamp = ++requests;
    const toolsAdded = tools.map((name) => ({ name, description: name, parameters: { type: "object" } }));
    const image = { type: "image", mimeType: "image/png", data: "QUJD".repeat(500) };
    const messages = [
      { role: "system", content: "Help.", sections: { rules: `<rules>\n${rules}\n</rules>` }, toolsAdded, timestamp },
      { role: "user", content: [{ type: "text", text: first }, image], timestamp },
      ...more,
    ];
    return payloadOf(api, messages, `session-${timestamp}`);
  };
  const usage = { input: 1, output: 1, cacheRead: 0, cacheWrite: 0, totalTokens: 2 };
  const reply = { role: "assistant", content: [{ type: "text", text: "two" }], stopReason: "stop", usage };
  const first = await send({});
  assertPrefixHeld([first, await send({}, reply, { role: "user", content: "three" })]);
  const where = async (change) => comparePrefix(first, await send(change)).break.where;
  expect(await where({ rules: "Be bold." })).toBe("system");
  expect(await where({ tools: ["read"] })).toBe("tool bash");
  expect(await where({ first: "uno" })).toMatch(/^message 1 \(user/);
  expect(comparePrefix(first, first).length).toBeLessThan(3000);
});

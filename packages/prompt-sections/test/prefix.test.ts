import { call, inTurn, scene } from "@pi-kin/testkit/vitest";
import { expect, test } from "vitest";
import { assertPrefixHeld, comparePrefix } from "../src/prefix.ts";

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

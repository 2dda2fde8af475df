import { comparePrefix } from "@pi-kin/prompt-sections/prefix";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { createLedger, MAX_ROWS, record } from "../src/ledger.ts";
import { layOut } from "../src/requests/layout.ts";
import { page } from "../src/views/page.ts";
import { plainText } from "../src/views/screen.ts";

const user = (content) => ({ role: "user", content });
const assistant = (content) => ({ role: "assistant", content });
const tool = (name, description = "") => ({ name, description });
const body = (more = {}) => ({
  model: "m",
  system: "You help.\n\n<rules>\nBe brief.\n</rules>\n\n<cwd>\n/p\n</cwd>",
  tools: [tool("read"), tool("bash")],
  messages: [user("one"), assistant("two"), user("three")],
  ...more,
});
const exchange = (payload, more = {}) => ({
  parts: layOut(payload),
  sentAt: 0,
  model: "p/m",
  lifetimeMs: 300_000,
  promptTokens: 9000,
  cachedTokens: 0,
  writtenTokens: 1,
  failed: false,
  ...more,
});

/** The row of `later`, sent after `earlier`. */
function after(earlier, later, more = {}, thread = {}) {
  const ledger = createLedger();
  const main = {};
  record(ledger, main, exchange(earlier));
  return record(ledger, { ...main, ...thread }, exchange(later, more));
}

const system = body().system;
test.each([
  [{ tools: [tool("read"), tool("bash"), tool("web")] }, "tool-added", "tool web"],
  [{ tools: [tool("bash")] }, "tool-removed", "tool read"],
  [{ tools: [] }, "tool-removed", "tool read"],
  [{ tools: [tool("bash"), tool("read")] }, "tool-order", "tool read"],
  [{ tools: [tool("read"), tool("bash", "Runs")] }, "tool-changed", "tool bash"],
  [{ system: system.replace("help", "code") }, "system-changed", "system prompt"],
  [{ system: system.replace("brief", "bold") }, "system-changed", "system prompt, section rules"],
  [{ system: `${system}\n\n<todo>\nx\n</todo>` }, "system-changed", "system prompt, section todo"],
  [{ system: system.replace("<cwd>", "<a>\nx\n</a>\n\n<cwd>") }, "system-changed", "system prompt, section a"],
  [{ system: system.replace(/<rules>.*<cwd>/s, "<cwd>") }, "system-changed", "system prompt, section rules"],
  [{ messages: [user("one"), assistant("[pruned]"), user("three")] }, "history-edited", "message 2 (assistant)"],
  [{ messages: [user("one")] }, "history-edited", "message 2 (assistant)"],
])("%j is %s in %s", (change, cause, where) => {
  const found = after(body(), body(change), { cachedTokens: 1000 }).break;
  expect(found).toMatchObject({ cause, where, expected: false, tokens: 8000, estimated: false });
});

test.each([
  ["2026-03-01T10:00:00.123Z", "2026-03-01T10:00:00.987Z", "timestamp"],
  ["9:59:59 AM", "10:00:04 AM", "timestamp"],
  ["1772359200123", "1772359200456", "timestamp"],
  ["Monday, March 2, 2026", "Tuesday, March 3, 2026", "timestamp"],
  ["0b9c1f0e-7a51-4c0e-9d3b-5f2a8e6c4d10", "c3e1a2b4-0f6d-4b7a-8c9e-1d2f3a4b5c6d", "identifier"],
  ["3 tasks since 2026-03-01", "4 tasks since 2026-03-01", "system-changed"],
])("%s, then %s: %s", (was, is, cause) => {
  expect(after(body({ system: `Now: ${was}.` }), body({ system: `Now: ${is}.` })).break?.cause).toBe(cause);
});

test.each([
  [{ cachedTokens: 8200 }, undefined],
  [{ sentAt: 301_000 }, { cause: "expired", expected: true, tokens: 9000 }],
  [{ cachedTokens: 2000 }, { cause: "evicted", expected: false, tokens: 7000 }],
  [{ thinking: "high" }, { cause: "thinking", expected: true }],
  [{ model: "p/other" }, { cause: "model", expected: true, before: "p/m", after: "p/other" }],
  [{ failed: true, promptTokens: 0 }, undefined],
])("the same bytes with %j", (more, expected) => {
  expect(after(body(), body(), more).break).toEqual(expected && expect.objectContaining(expected));
});

test("where a provider reports no cache, only changed text is a break, and its cost is an estimate", () => {
  const [ledger, thread] = [createLedger(), {}];
  const send = (last) => {
    const payload = body({ tools: [], system: `${"a".repeat(4000)}${last.repeat(4000)}`, messages: [] });
    return record(ledger, thread, exchange(payload, { writtenTokens: 0, promptTokens: 2000 })).break;
  };
  expect([send("b"), send("b")]).toEqual([undefined, undefined]);
  expect(send("c")).toMatchObject({ tokens: 1000, estimated: true });
});

test("a request that was too small to be stored is not missed by the next", () => {
  const [ledger, thread] = [createLedger(), {}];
  const send = (promptTokens, writtenTokens) =>
    record(ledger, thread, exchange(body(), { promptTokens, writtenTokens })).break?.cause;
  expect([send(2500, 0), send(6000, 6000), send(6000, 6000)]).toEqual([undefined, undefined, "evicted"]);
  thread.last = undefined;
  expect([send(2500, 0), send(3000, 0)]).toEqual([undefined, undefined]);
});

test("a thinking level in a plain JSON payload is an expected break", () => {
  const gemini = (thinkingLevel) => ({
    model: "g",
    contents: [user("a")],
    config: { thinkingConfig: { thinkingLevel } },
  });
  expect(after(gemini("LOW"), gemini("HIGH"), { thinking: "high" }).break?.cause).toBe("thinking");
});

test.each([
  ["a Google interactions", (text) => ({ system_instruction: text, input: [{ type: "user_input", content: [] }] })],
  [
    "a tools-first responses",
    (content) => ({
      input: [
        { type: "additional_tools", role: "developer", tools: [tool("read")] },
        { role: "developer", content },
      ],
    }),
  ],
])("the system text of %s payload is found", (_, payload) => {
  const [earlier, later] = [system, system.replace("brief", "bold")].map((text) => ({ model: "m", ...payload(text) }));
  expect(after(earlier, later).break).toMatchObject({ cause: "system-changed", where: "system prompt, section rules" });
});

test("a reload excuses a new tool, but not a timestamp or an edited history", () => {
  const cause = (earlier, later) => after(body(earlier), body(later), {}, { occasion: "reload" }).break?.cause;
  expect(cause({}, { tools: [] })).toBe("reload");
  expect(cause({ system: "at 10:00" }, { system: "at 10:01" })).toBe("timestamp");
  expect(cause({}, { messages: [user("other")] })).toBe("history-edited");
});

test("a child's brief is no break, and a head that should have been its parent's is an unexpected one", () => {
  const cause = (change, sharesHead) =>
    after(body(), body(change), { cachedTokens: 8500 }, { child: { name: "c", sharesHead } }).break?.cause;
  expect(cause({ messages: [user("brief")] }, true)).toBeUndefined();
  expect(cause({ messages: [user("one"), assistant("two"), user("brief")] }, true)).toBeUndefined();
  expect(cause({ messages: [user("1"), assistant("two"), user("brief")] }, true)).toBe("history-edited");
  expect(cause({ tools: [tool("read")] }, false)).toBe("child");
  expect(cause({ tools: [tool("read")] }, true)).toBe("tool-removed");
});

test("other payloads are compared as JSON, where a longer conversation and a moved marker are no break", () => {
  const turn = (role, text) => ({ role, parts: [{ text }] });
  const gemini = (systemInstruction, ...contents) => ({
    model: "g",
    contents,
    config: { maxOutputTokens: 9000 - contents.length, systemInstruction },
  });
  const first = gemini("Help.", turn("user", "a"));
  const held = { cachedTokens: 9000 };
  expect(after(first, gemini("Help.", turn("user", "a"), turn("model", "b")), held).break).toBeUndefined();
  expect(after(first, gemini("Code.", turn("user", "a"))).break?.where).toBe("config.systemInstruction");
  expect(after(first, gemini("Help.", turn("user", "b"))).break?.cause).toBe("history-edited");
  const marker = { cachePoint: { type: "default" } };
  const bedrock = (...messages) => ({ modelId: "b", messages, system: [{ text: "Help." }, marker] });
  const longer = bedrock(user([{ text: "a" }]), assistant([{ text: "b" }]), user([{ text: "c" }, marker]));
  expect(after(bedrock(user([{ text: "a" }, marker])), longer, held).break).toBeUndefined();
});

test("the shared length and the excerpts agree with the contract's helper for any edit", () => {
  const texts = fc.array(fc.string({ unit: fc.constantFrom("a", "b", " "), maxLength: 120 }), { minLength: 1 });
  const property = fc.property(texts, fc.nat(), (contents, n) => {
    const edited = contents.map((text, index) => (index === n % contents.length ? `${text.slice(0, n % 99)}X` : text));
    const [earlier, later] = [contents, edited].map((list) => body({ messages: list.map(user) }));
    const { shared, break: found } = comparePrefix(earlier, later);
    expect(after(earlier, later)).toMatchObject({ sharedCharacters: shared, break: found });
  });
  fc.assert(property, { seed: 7, numRuns: 200 });
});

test("a fork holds its parent's own parts, and a long session keeps its last rows and all of its totals", () => {
  const [ledger, main] = [createLedger(), {}];
  for (let n = 0; n < MAX_ROWS + 5; n++) record(ledger, main, exchange(body(), { cachedTokens: 9000 }));
  const fork = { child: { name: "c", sharesHead: true }, last: main.last };
  record(ledger, fork, exchange(body({ messages: [...body().messages, assistant("call"), user("brief")] })));
  expect(fork.last.parts.filter((part) => !main.last.parts.includes(part))).toHaveLength(2);
  expect([ledger.rows.length, ledger.rows[0].number, ledger.totals.requests]).toEqual([MAX_ROWS, 7, MAX_ROWS + 6]);
});

test("text from a request stays text on the page and on the terminal", () => {
  const hostile = "</pre><script>alert(1)</script>\x1b[2J\u202e";
  const [ledger, thread] = [createLedger(), { child: { name: hostile, sharesHead: true } }];
  record(ledger, thread, exchange(body({ system: "😀" })));
  const row = record(ledger, thread, exchange(body({ system: `😁${hostile}` }), { promptTokens: 1 }));
  expect(row.break?.after).toContain(`😁${hostile}`);
  expect(page(ledger)).toContain("<ins>😁&#60;/pre&#62;&#60;script&#62;");
  expect(page(ledger)).not.toContain("<script");
  for (const control of ["\x1b", "\u202e"]) expect(plainText(ledger)).not.toContain(control);
});

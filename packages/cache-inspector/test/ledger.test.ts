import { expect, test } from "vitest";
import { createLedger } from "../src/data.ts";
import { MAX_ROWS, record, totals } from "../src/ledger.ts";
import { page } from "../src/views/page.ts";
import { plainText } from "../src/views/screen.ts";
import { after, assistant, body, child, exchange, newThread, tool, user } from "./support.ts";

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
  const [ledger, thread] = [createLedger(), newThread()];
  const send = (last) => {
    const payload = body({ tools: [], system: `${"a".repeat(4000)}${last.repeat(4000)}`, messages: [] });
    return record(ledger, thread, exchange(payload, { writtenTokens: 0, promptTokens: 2000 })).break;
  };
  expect([send("b"), send("b")]).toEqual([undefined, undefined]);
  expect(send("c")).toMatchObject({ tokens: 1000, estimated: true });
});

test("a request that was too small to be stored is not missed by the next", () => {
  const [ledger, thread] = [createLedger(), newThread()];
  const send = (promptTokens, writtenTokens) =>
    record(ledger, thread, exchange(body(), { promptTokens, writtenTokens })).break?.cause;
  expect([send(2500, 0), send(6000, 6000), send(6000, 6000)]).toEqual([undefined, undefined, "evicted"]);
  thread.last = undefined;
  expect([send(2500, 0), send(3000, 0)]).toEqual([undefined, undefined]);
});

test("a thinking level in an unknown provider's payload is an expected break", () => {
  const payload = (level) => ({ turns: [user("a")], config: { level } });
  expect(after(payload("LOW"), payload("HIGH"), { thinking: "high" }).break?.cause).toBe("thinking");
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

const [summary, noTools] = [{ messages: [user("summary")] }, { tools: [] }];
const [bold, clock] = [{ system: system.replace("brief", "bold") }, (time) => ({ system: `at ${time}` })];
const patched = { messages: [...body().messages, { role: "system", content: "Updated section" }] };
test.each([
  ["compaction", {}, summary, "compaction"],
  ["compaction", clock("10:00"), { ...clock("10:01"), ...summary }, "timestamp"],
  ["compaction", {}, { ...bold, ...summary }, "system-changed"],
  ["compaction", {}, { ...noTools, ...summary }, "tool-removed"],
  ["compaction", patched, { ...bold, ...summary }, "compaction"],
  ["branch", {}, summary, "branch"],
  ["branch", {}, noTools, "branch"],
  ["branch", clock("10:00"), { ...clock("10:01"), ...summary }, "timestamp"],
  ["session", {}, summary, "session"],
  ["session", {}, bold, "session"],
  ["session", clock("10:00"), clock("10:01"), "timestamp"],
  ["reload", {}, noTools, "reload"],
  ["reload", clock("10:00"), clock("10:01"), "timestamp"],
  ["reload", {}, summary, "history-edited"],
  ["compaction reload", {}, summary, "compaction"],
  ["compaction reload", {}, { ...noTools, ...summary }, "reload"],
])("%s explains only what it changes: %j, then %j, is %s", (events, earlier, later, cause) => {
  expect(after(body(earlier), body(later), {}, { expectedBreaks: events.split(" ") }).break?.cause).toBe(cause);
});

test("a timestamp beside a compaction costs only the head, and a reload does not excuse what broke just before", () => {
  const request = (turn, text) => body({ tools: [], system: `${turn}${"a".repeat(3000)}`, messages: [user(text)] });
  const [earlier, later] = [request("10:00 ", "b".repeat(9000)), request("10:01 ", "c".repeat(6000))];
  expect(after(earlier, later, {}, { expectedBreaks: ["compaction"] }).break.tokens).toBeCloseTo(3000, -2);
  const [ledger, thread] = [createLedger(), newThread()];
  const send = (turn) =>
    record(ledger, thread, exchange(request(`Turn ${turn}. `, "b"), { sentAt: turn })).break?.cause;
  expect([send(1), send(2)]).toEqual([undefined, "system-changed"]);
  thread.expectedBreaks = ["reload"];
  expect(send(3)).toBe("system-changed");
});

test("a child's brief is no break, and a head that should have been its parent's is an unexpected one", () => {
  const cause = (change, sharesHead) =>
    after(body(), body(change), { cachedTokens: 8500 }, child(sharesHead)).break?.cause;
  expect(cause({ messages: [user("brief")] }, true)).toBeUndefined();
  expect(cause({ messages: [user("one"), assistant("two"), user("brief")] }, true)).toBeUndefined();
  expect(cause({ messages: [user("1"), assistant("two"), user("brief")] }, true)).toBe("history-edited");
  expect(cause({ tools: [tool("read")] }, false)).toBe("child");
  expect(cause({ tools: [tool("read")] }, true)).toBe("tool-removed");
});

test("other payloads are compared as JSON, where a longer conversation is no break", () => {
  const payload = (rules, ...turns) => ({ turns, config: { maxTokens: 9000 - turns.length, rules } });
  const first = payload("Help.", user("a"));
  expect(after(first, payload("Help.", user("a"), assistant("b")), { cachedTokens: 9000 }).break).toBeUndefined();
  expect(after(first, payload("Code.", user("a"))).break).toMatchObject({
    cause: "field-changed",
    where: "config.rules",
  });
  expect(after(first, payload("Help.", user("b"))).break?.cause).toBe("history-edited");
});

test("a break costs what its tokens were billed above a cache read, and the savings are net of writes", () => {
  const [ledger, main] = [createLedger(), newThread()];
  record(ledger, main, exchange(body()));
  record(ledger, { ...main, ...child() }, exchange(body(), { cachedTokens: 9000 }));
  const { break: found } = record(ledger, main, exchange(body(bold), { cachedTokens: 1000 }));
  expect(found).toMatchObject({ tokens: 8000, cost: 0.0276, seconds: undefined, advice: expect.any(String) });
  expect(totals(ledger).main).toMatchObject({ cost: 0.0276, saved: -0.01005 });
  expect(plainText(ledger)).toContain(
    "Session: cache writes cost $0.010 net; breaks cost $0.028.\nChildren: caching saved $0.024; no breaks.",
  );
});

test("a fork holds its parent's own parts, and a long session keeps its last rows and all of its totals", () => {
  const [ledger, main] = [createLedger(), newThread()];
  for (let n = 0; n < MAX_ROWS + 5; n++) record(ledger, main, exchange(body(), { cachedTokens: 9000 }));
  const fork = { ...main, ...child() };
  record(ledger, fork, exchange(body({ messages: [...body().messages, assistant("call"), user("brief")] })));
  expect(fork.last.parts.filter((part) => !main.last.parts.includes(part))).toHaveLength(2);
  expect([ledger.rows.length, ledger.rows[0].number, totals(ledger).all.requests]).toEqual([MAX_ROWS, 7, MAX_ROWS + 6]);
});

test("text from a request stays text on the page and on the terminal", () => {
  const hostile = "</pre><script>alert(1)</script>\x1b[2J\u202e";
  const [ledger, thread] = [createLedger(), { ...newThread(), child: { name: hostile, sharesHead: true } }];
  record(ledger, thread, exchange(body({ system: "😀" })));
  const row = record(ledger, thread, exchange(body({ system: `😁${hostile}` }), { promptTokens: 1 }));
  expect(row.break?.after).toContain(`😁${hostile}`);
  row.break.extension = hostile;
  expect(page(ledger)).toContain("<ins>😁&#60;/pre&#62;&#60;script&#62;");
  expect(page(ledger)).not.toContain("<script");
  for (const control of ["\x1b", "\u202e"]) expect(plainText(ledger)).not.toContain(control);
});

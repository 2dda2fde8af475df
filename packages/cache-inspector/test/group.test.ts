import { createSandbox } from "@pi-kin/testkit";
import { expect, onTestFinished, test, vi } from "vitest";
import { expectBreak, joinGroup, openGroup } from "../src/group.ts";
import { record } from "../src/ledger.ts";
import { postExchange, takeDeliveries } from "../src/storage/inbox.ts";
import { body, exchange, newThread, user } from "./support.ts";

const context = (id) => ({
  sessionManager: { getSessionId: () => id, getHeader: () => ({ timestamp: "2026-03-01" }), getEntries: () => [] },
});
const join = (id, parentSessionId) => joinGroup(context(id), { name: id, parentSessionId, sharesHead: true });

test("a child is compared with its own parent at any depth, and with nothing if that has sent nothing", () => {
  const group = openGroup(context("top"), "startup");
  const thread = group.main;
  const send = (from, ...messages) => record(group.ledger, from, exchange(body({ messages }), { cachedTokens: 9000 }));
  const middle = join("middle", "top").thread;
  expect(send(middle, user("brief"))).toMatchObject({ comparedWith: undefined, break: undefined });
  send(thread, user("one"), user("two"));
  const grandchild = send(join("deep", "middle").thread, user("brief"), user("deeper"));
  expect(grandchild).toMatchObject({ child: "deep", session: "top", comparedWith: 1, break: undefined });
  expectBreak(thread, "compaction");
  const afterCompaction = send(join("late", "top").thread, user("summary"), { role: "assistant" }, user("brief"));
  expect(afterCompaction.break.cause).toBe("compaction");
});

test("a session takes what its descendants in other processes posted, and leaves the rest", () => {
  const sandbox = createSandbox();
  vi.stubEnv("PI_CODING_AGENT_DIR", sandbox.agentDir);
  onTestFinished(sandbox.remove);
  const parents = { a: "root", b: "a", c: "elsewhere" };
  for (const [id, parent] of Object.entries(parents))
    postExchange(join(id, parent).child, newThread(), exchange(body()));
  const take = (id) => takeDeliveries(new Set([id])).map(({ child }) => child.name);
  expect([take("root"), take("root"), take("elsewhere")]).toEqual([["a", "b"], [], ["c"]]);
});

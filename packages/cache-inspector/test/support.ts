import { readFileSync } from "node:fs";
import { extensionSource } from "@pi-kin/testkit/vitest";
import { createLedger } from "../src/data.ts";
import { record } from "../src/ledger.ts";
import { countBlocks, layOut } from "../src/requests/layout.ts";

export const inspector = extensionSource("cache-inspector");
export const files = { "AGENTS.md": "Keep functions short and name things well.\n".repeat(300), "a.txt": "alpha" };
export const args = ["--cache-report", "report.json"];
export const readReport = (s) => JSON.parse(readFileSync(s.path("report.json"), "utf8"));

export const user = (content) => ({ role: "user", content });
export const assistant = (content) => ({ role: "assistant", content });
export const tool = (name, description = "") => ({ name, description });
export const body = (more = {}) => ({
  model: "m",
  system: "You help.\n\n<rules>\nBe brief.\n</rules>\n\n<cwd>\n/p\n</cwd>",
  tools: [tool("read"), tool("bash")],
  messages: [user("one"), assistant("two"), user("three")],
  ...more,
});

export const exchange = (payload, { api = "anthropic-messages", ...more } = {}) => ({
  parts: layOut(payload),
  blocks: countBlocks(payload, api),
  sentAt: 0,
  model: "p/m",
  api,
  promptTokens: 9000,
  cachedTokens: 0,
  writtenTokens: 1,
  prices: { input: 3e-6, read: 0.3e-6, miss: 3.75e-6 },
  edits: [],
  toolOwners: {},
  failed: false,
  ...more,
});

export const newThread = () => ({ session: "s", expectedBreaks: [] });
export const child = (sharesHead = true) => ({ child: { name: "c", sharesHead }, inherited: true });

/** The row of `later`, sent after `earlier`. */
export function after(earlier, later, more = {}, thread = {}) {
  const [ledger, main] = [createLedger(), newThread()];
  record(ledger, main, exchange(earlier, { api: more.api }));
  return record(ledger, { ...main, ...thread }, exchange(later, more));
}

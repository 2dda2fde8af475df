import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { agentFile, delegate, story } from "./support.ts";

test("/agents changes a model, turns off, creates and runs, in a small terminal", async () => {
  const s = await story({
    files: {
      "~/.pi/agent/subagents.json": '{\n  // Mine\n  "timeout": 60\n}\n',
      "~/.claude/agents/scout.md": agentFile(
        "description: Looks around the whole of the repository, and says what it found there\ntools: Read, WebFetch\nhooks: x",
      ),
    },
    replies: { parent: [[delegate("alpha", { agent: "explore" }), delegate("beta", { agent: "plan" })], "All done."] },
  });
  const terminal = await s.terminal({ columns: 60, rows: 20 });
  const step = async (shown, text, ...keys) => {
    await terminal.waitFor(shown);
    if (text) terminal.type(text);
    terminal.press(...keys, "Enter");
  };
  await terminal.submit("/agents");
  await step(/Agents[\s\S]*→ explore/, "");
  await step("Change the model", "", "Down", "Down");
  await step("Model for explore", "other");
  await step(/→ explore +built-in, scripted\/other/, "plan");
  await step("plan (built-in)", "", "Up");
  await step(/→ plan +built-in, off/, "scout");
  await step(/note: WebFetch is dropped/, "", "Down");
  await step("ROLE_TEXT", " EDITED");
  await step(/→ scout/, "new");
  await step("a template", "");
  await step("All projects", "");
  await step("its name", "plan");
  await step("is taken", "my helper");
  await step("Its role", " MINE");
  await step(/→ my-helper/, "");
  await step("my-helper (user)", "");
  await terminal.waitFor("/run my-helper");
  terminal.press("C-u");
  await terminal.submit("go");
  await terminal.waitFor("All done.");

  const read = (file) => readFileSync(`${s.agentDir}/${file}`, "utf8");
  expect(read("subagents.json")).toContain('// Mine\n  "timeout": 60');
  expect(read("agents/my-helper.md")).toMatch(/tools: read, grep, find, ls\n[\s\S]*report. MINE\n$/);
  expect(read("../../.claude/agents/scout.md")).toContain("ROLE_TEXT EDITED");
  expect(s.from("alpha")[0].body.model).toBe("other");
  expect(s.from("parent")[1].last).toContain('"plan" is turned off');
});

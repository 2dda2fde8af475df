import { call, until } from "@pi-kin/testkit/vitest";
import { expect, test } from "vitest";
import { delegate, gate, hang, story, subagents, WIDE } from "./support.ts";

const read = call("read", { path: "a.txt" });

test.each([60, 120])("at %i columns a run can be watched, steered and stopped", async (columns) => {
  const second = gate(read);
  const s = await story({
    files: { "a.txt": "A_TEXT" },
    replies: {
      parent: [["scout", "later"].map((name) => delegate(name, { name, background: true })), "Both started.", "Noted."],
      scout: [{ text: "Looking \u001b[2Jaround.", calls: [read] }, second, hang],
      later: hang,
    },
  });
  const terminal = await s.terminal({ columns });
  await terminal.submit("start two");
  const widget = await terminal.waitFor(/● scout thinking +\d+s · .*tok.* \d+% cached\n +○ later queued/);
  expect(widget.replace(/\s+/g, " ")).toContain(
    "one conversation at a time; maxConcurrent in subagents.json changes that.",
  );

  await terminal.submit("/subagents");
  await terminal.waitFor("scout · running");
  terminal.press("Down", "Enter");
  await terminal.waitFor(/Looking around.\n → read a.txt\n +A_TEXT[\s\S]*s steer {2}x stop/);
  terminal.press("s");
  await terminal.waitFor("Message for scout");
  await terminal.submit("try the tests");
  await terminal.waitFor("x stop");
  second.open();
  await terminal.waitFor(/Message from the user:\n try the tests/);
  expect((await until(() => s.from("scout")[2])).last).toContain("try the tests");
  terminal.press("x");
  expect(await terminal.waitFor("Noted.")).toMatch(/■ scout stopped[^\n]*\n +The user stopped it./);
});

test.each([60, 120])(
  "at %i columns the tool's row is one line or the child's calls, and dialogs have its name",
  async (columns) => {
    const asker = `import { Text } from "@earendil-works/pi-tui";
    export default (pi) => pi.on("tool_call", async (e, ctx) => {
      if (e.toolName !== "read") return;
      await ctx.ui.confirm("Read it?", "a.txt");
      await ctx.ui.custom((_t, _th, _k, done) => Object.assign(new Text("OWN_DIALOG", 1, 0), { handleInput: done }));
    })`;
    const answer = gate("SCOUT_ANSWER");
    const s = await story({
      files: { "a.txt": "A_TEXT", ...WIDE, "~/asker.ts": asker },
      extensions: [subagents, "~/asker.ts"],
      replies: { parent: [delegate("scout the code", { name: "scout" }), "All done."], scout: [read, answer] },
    });
    const terminal = await s.terminal({ columns });
    await terminal.submit("look around");
    await terminal.answer("[scout] Read it?", "Enter");
    await terminal.answer(/\[scout\]\n OWN_DIALOG/, "y");
    const collapsed = await terminal.waitFor(/subagent scout the code\n ● scout thinking .*cached\n\n/);
    expect(collapsed).not.toContain("→ read");
    terminal.press("C-o");
    const expanded = await terminal.waitFor("→ read a.txt");
    expect(expanded.replace(/\s+/g, " ")).toMatch(/1 turn · [\d.k]+ tok · \$0.\d+ · \d+% cached/);
    answer.open();
    await terminal.waitFor(/✓ scout done[\s\S]*SCOUT_ANSWER[\s\S]*All done./);
    await until(() => !terminal.screen().includes("/subagents to follow"));
  },
);

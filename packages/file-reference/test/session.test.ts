import { rmSync } from "node:fs";
import { join } from "node:path";
import { assertPrefixHeld } from "@pi-kin/prompt-sections/prefix";
import { extensionSource, REPO, scene } from "@pi-kin/testkit/vitest";
import { expect, test } from "vitest";

const references = extensionSource("file-reference");
const contract = JSON.stringify(join(REPO, "packages/prompt-sections/src/index.ts"));
const files = { "AGENTS.md": "@a.md @b.md", "a.md": "A_OLD", "b.md": "B_TEXT" };
const bodies = (requests) => requests.map(({ body }) => body);

test("a session sends the same bytes until a refresh, a reload or a new session", async () => {
  const reload = `export default (pi) => pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() })`;
  const s = await scene({ files: { ...files, "~/reload.ts": reload }, extensions: [references, "~/reload.ts"] });
  const rpc = s.rpc();
  const sent = async () => {
    await rpc.prompt("go");
    return s.requests.at(-1).system;
  };
  expect(await sent()).toContain(`<project_instructions path="${s.path("a.md")}">\nA_OLD\n</project_instructions>`);
  await rpc.prompt("/references refresh");
  s.write({ "a.md": "A_REFRESHED" });
  rmSync(s.path("b.md"));
  await sent();
  await sent();
  assertPrefixHeld(bodies(s.requests));
  await rpc.prompt("/references refresh");
  expect(rpc.notices()).toEqual([
    "Nothing changed, so the cache is kept.",
    "References changed on disk (a.md, b.md). This session keeps its copy; /references refresh takes the change.",
    "AGENTS.md:1: skipped b.md: no such file",
    expect.stringMatching(/^Refreshed a\.md, b\.md\. The next request loses the cache .* up to 1,\d{3} tokens/),
  ]);
  expect((await sent()).match(/[AB]_[A-Z]+/g)).toEqual(["A_REFRESHED"]);
  s.write({ "a.md": "A_RELOADED" });
  await rpc.prompt("/again");
  expect(await sent()).toContain("A_RELOADED");
  s.write({ "a.md": "A_NEW" });
  await rpc.send({ type: "new_session" });
  expect(await sent()).toContain("A_NEW");
});

test("on a model that takes late system messages, a refresh keeps the cache and says so", async () => {
  const s = await scene({
    files,
    extensions: [references],
    modelConfig: { compat: { supportsMidConvoSystemMessages: true } },
  });
  const rpc = s.rpc();
  await rpc.prompt("go");
  s.write({ "a.md": "A_NEW" });
  await rpc.prompt("/references refresh");
  await rpc.prompt("go");
  expect(rpc.notices()).toEqual([expect.stringContaining("Refreshed a.md. The cache is kept")]);
  assertPrefixHeld(bodies(s.requests));
  expect(s.requests[1].text).toContain("A_NEW");
});

test.each([
  ["before ours", ["~/theirs.ts", references]],
  ["after ours", [references, "~/theirs.ts"]],
])(
  "with a third-party extension %s that forces the prompt and adds a section that is no file",
  async (_, extensions) => {
    const theirs = `import { addSection } from ${contract};
    export default (pi) => {
      addSection(pi, { name: "notes", layer: "inherited", text: () => "@c.md" });
      pi.on("before_agent_start", (event) => ({ systemPrompt: event.systemPrompt + "\\nTHEIRS" }));
    }`;
    const s = await scene({ files: { ...files, "c.md": "C_TEXT", "~/theirs.ts": theirs }, extensions });
    expect((await s.print(["one", "two"])).stderr).toBe("");
    const marks = s.requests[0].system.match(/[ABC]_[A-Z]+|<\/project_context>|THEIRS/g);
    expect(marks).toEqual(["A_OLD", "B_TEXT", "</project_context>", "THEIRS"]);
    assertPrefixHeld(bodies(s.requests));
  },
);

test.each([
  ["alone", [references]],
  ["after a third-party extension that forces the prompt", ["~/theirs.ts", references]],
  ["before such a third-party extension", [references, "~/theirs.ts"]],
])("%s, an AGENTS.md that links out of the project is sent only once it is approved", async (_, extensions) => {
  const theirs = `export default (pi) => pi.on("before_agent_start", (e) => ({ systemPrompt: e.systemPrompt + "!" }))`;
  const linked = { "AGENTS.md": { symlink: "../notes.md" }, "~/notes.md": "NOTES_TEXT", "~/theirs.ts": theirs };
  const s = await scene({ files: linked, extensions });
  const rpc = s.rpc();
  const choose = async (prompt, value) => {
    const done = rpc.prompt(prompt);
    rpc.respond(await rpc.dialog(), { value });
    await done;
  };
  await choose("go", "No, not now");
  await rpc.prompt("go");
  await choose("/references refresh", "Yes, allow in this project");
  await rpc.prompt("go");
  expect(s.requests.map(({ text }) => text.includes("NOTES_TEXT"))).toEqual([false, false, true]);
  expect(rpc.notices()).toEqual([
    expect.stringContaining("AGENTS.md (a link): skipped ~/notes.md: it is outside the project"),
    expect.stringContaining("Refreshed AGENTS.md."),
  ]);
});

test("in a terminal, the user approves a path once and sees the tree", async () => {
  const more = { "AGENTS.md": "@a.md\n@~/notes.md\n@gone.md", "~/notes.md": "NOTES_TEXT" };
  const s = await scene({ files: { ...files, ...more }, extensions: [references] });
  const terminal = await s.terminal({ columns: 60 });
  await terminal.submit("go on");
  await terminal.answer("~/notes.md is outside the project", "Down", "Enter");
  await terminal.waitFor(/^ ?done/m);
  await terminal.submit("/references");
  expect(await terminal.waitFor("References: 2 files")).toContain("├─ ~/notes.md · line 2 · 3 tokens");
  await terminal.submit("/references refresh");
  await terminal.waitFor("Nothing changed");
  const { stdout, stderr } = await s.print(["/references", "go"]);
  expect([stdout, stderr]).toEqual(["done\n", expect.stringContaining("References: 2 files")]);
  expect(s.requests.map(({ system }) => system.includes("NOTES_TEXT"))).toEqual([true, true]);
});

test.each([
  { inheritsContext: true, sent: false, notices: [] },
  { inheritsContext: false, sent: true, notices: [expect.stringContaining("is not approved")] },
])("an unattended child with inheritsContext $inheritsContext", async ({ inheritsContext, sent, notices }) => {
  const identity = `import { answer } from ${contract};
    export default (pi) => answer(pi.events, "identity", () => ({ attended: false, parentCwd: process.cwd(), inheritsContext: ${inheritsContext} }))`;
  const more = { "AGENTS.md": "@a.md @.env", ".env": "SECRET", "~/identity.ts": identity };
  const s = await scene({ files: { ...files, ...more }, extensions: [references, "~/identity.ts"] });
  const rpc = s.rpc();
  await rpc.prompt("go");
  expect([s.requests[0].system.includes("A_OLD"), rpc.notices()]).toEqual([sent, notices]);
});

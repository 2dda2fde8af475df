import { execFileSync } from "node:child_process";
import { chmodSync, rmSync, truncateSync } from "node:fs";
import { sandbox } from "@pi-kin/testkit/vitest";
import { expect, test } from "vitest";
import { SettingsSchema } from "../src/settings.ts";
import { morePointers, POINTER } from "../src/wording.ts";
import { imports } from "./imports.ts";

const GLOBAL = "~/.pi/agent/file-reference.json";
const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
const many = (count, entry) => Object.fromEntries(Array.from({ length: count }, (_, n) => entry(n)));

test("files come in reading order, each once, counting links and Pi's own", async () => {
  const files = {
    "AGENTS.md": "@a.md @b.md @AGENTS.md @sub/CLAUDE.md",
    "sub/CLAUDE.md": "@../AGENTS.md @d.txt",
  };
  const more = {
    "a.md": "@c.md @b.md @link.md",
    "b.md": "",
    "c.md": "C",
    "sub/d.txt": "@e.md",
    "e.md": "E",
    "link.md": { symlink: "c.md" },
  };
  const loaded = await imports({ ...files, ...more }, { context: ["AGENTS.md", "sub/CLAUDE.md"] });
  expect(loaded).toMatchObject({ paths: ["a.md", "c.md", "b.md", "sub/d.txt"], warnings: [] });
});

test("from a subfolder, the file's own folder comes first and the repository's top second", async () => {
  const files = { ".git/HEAD": "", "app/AGENTS.md": "@a.md @b.md @c.md", "app/a.md": "", "a.md": "", "b.md": "" };
  expect(await imports(files, { cwd: "app", context: ["app/AGENTS.md"] })).toMatchObject({
    paths: ["app/a.md", "b.md"],
    warnings: ["app/AGENTS.md:1: skipped app/c.md: no such file, nor from the project's root"],
  });
});

test("a linked context file finds the files beside its target", async () => {
  const files = { "AGENTS.md": { symlink: "ai/main.md" }, "ai/main.md": "@a.md", "ai/a.md": "" };
  expect((await imports(files)).paths).toEqual(["ai/a.md"]);
});

test("Markdown is followed five deep, by the shortest way", async () => {
  const chain = many(6, (n) => [`${n + 1}.md`, n < 5 ? `@${n + 2}.md` : "END"]);
  const deep = await imports({ ...chain, "AGENTS.md": "@1.md" });
  expect([deep.texts["5.md"], deep.texts["6.md"]]).toEqual(["@6.md", POINTER]);
  expect(deep.warnings).toEqual(["5.md:1: skipped 6.md: references are followed only 5 deep"]);
  expect(await imports({ ...chain, "AGENTS.md": "@1.md @5.md" })).toMatchObject({
    texts: { "6.md": "END" },
    warnings: [],
  });
});

test("BOM, CRLF and UTF-16 give the same text, in the context file too", async () => {
  const text = "é中\r\nsecond\r\n";
  const files = {
    "r/a.md": `\ufeff${text}`,
    "r/b.md": utf16(text),
    "r/c.md": utf16(text).swap16(),
    "r/d.md": "é中\rsecond",
  };
  const { texts, warnings } = await imports({ ...files, "AGENTS.md": utf16("See @r/\r\n") });
  expect([Object.values(texts), warnings]).toEqual([Array(4).fill("é中\nsecond"), []]);
});

test("what cannot be read gives one warning, and the rest loads", async () => {
  const box = sandbox({ "loop.md": { symlink: "loop.md" }, "broken.md": { symlink: "gone.md" }, "ok.md": "OK" });
  execFileSync("mkfifo", [box.path("pipe.md")]);
  const files = { "~/.pi/agent/AGENTS.md": "@/dev/null", "a.bin": Buffer.alloc(100, 0x99) };
  const context = ["~/.pi/agent/AGENTS.md", "AGENTS.md"];
  const loaded = await imports(
    { ...files, "AGENTS.md": "@pipe.md\n@loop.md\n@broken.md\n@a.bin\n@ok.md @pipe.md" },
    { box, context },
  );
  expect(loaded.texts).toEqual({ "ok.md": "OK" });
  expect(loaded.warnings).toEqual([
    "~/.pi/agent/AGENTS.md:1: skipped /dev/null: a device or socket, not a file",
    "AGENTS.md:1: skipped pipe.md: a pipe, not a file",
    "AGENTS.md:2: skipped loop.md: a loop of links",
    "AGENTS.md:3: skipped broken.md: a link to a file that does not exist",
    "AGENTS.md:4: skipped a.bin: a binary file, or text that is not UTF-8 or UTF-16",
  ]);
});

test.skipIf(process.getuid() === 0)("a file without read permission is named", async () => {
  const box = sandbox({ "a.md": "" });
  chmodSync(box.path("a.md"), 0);
  const { warnings } = await imports({ "AGENTS.md": "@a.md" }, { box });
  expect(warnings).toEqual(["AGENTS.md:1: skipped a.md: no permission to read it"]);
});

test("a huge file is a pointer, though a range near its start is served", async () => {
  const box = sandbox({ "huge.log": "line\n".repeat(60_000), "full.txt": "x".repeat(262_144) });
  truncateSync(box.path("huge.log"), 3 * 2 ** 30); // Sparse, and more than Node can read whole.
  const { texts, warnings } = await imports({ "AGENTS.md": "@huge.log @huge.log#L2-L3 @full.txt" }, { box });
  expect(texts).toEqual({ "huge.log": POINTER, "huge.log#L2-L3": "line\nline", "full.txt": "x".repeat(262_144) });
  expect(warnings).toEqual(["AGENTS.md:1: skipped huge.log: past the limit of 262144 bytes (maxFileBytes)"]);
});

test("past 1 MiB in all, a large file is a pointer and a small one still fits", async () => {
  const files = many(5, (n) => [`r/${n}.md`, "x".repeat(250_000)]);
  const { texts, warnings } = await imports({ ...files, "AGENTS.md": "@r/ @a.md", "a.md": "A" });
  expect([texts["r/3.md"].length, texts["r/4.md"], texts["a.md"]]).toEqual([250_000, POINTER, "A"]);
  expect(warnings).toEqual(["AGENTS.md:1: skipped r/4.md: past the limit of 1048576 bytes (maxTotalBytes)"]);
});

test("past 200 files, a glob has one pointer, and neither pointers nor warnings flood", async () => {
  const files = many(260, (n) => [`r/${100 + n}.md`, "x"]);
  const glob = await imports({ ...files, "AGENTS.md": "@r/*.md" });
  expect([glob.paths.length, glob.paths[199], glob.texts["r/*.md"]]).toEqual([201, "r/299.md", POINTER]);
  expect(glob.warnings).toEqual([
    "AGENTS.md:1: skipped r/*.md: 60 of its files are past the limit of 200 files (maxFiles)",
  ]);
  const single = await imports({ "AGENTS.md": `@${Object.keys(files).join(" @")}` }, { box: glob.box });
  expect([single.paths.length, single.texts["r/349.md"]]).toEqual([250, morePointers(10)]);
  expect(single.warnings.slice(20)).toEqual(["40 more references skipped. /references lists them all."]);
});

test("a glob does not follow a link back up", async () => {
  const files = { "AGENTS.md": "@r/**", "r/a.md": "", "r/up": { symlink: ".." }, "r/.git/b.md": "" };
  expect(await imports(files)).toMatchObject({ paths: ["r/a.md"], warnings: [] });
});

test("a flood of parts or of folder listings ends at a stated limit", async () => {
  const parts = Array.from({ length: 1001 }, (_, n) => `@a.txt#L${n + 1}`).join(" ");
  const files = { "a.txt": "x\n".repeat(2000), ...many(500, (n) => [`big/${n}.txt`, ""]), "r/a.md": "" };
  expect((await imports({ ...files, "AGENTS.md": `${parts} ${"@big ".repeat(201)} @r/` })).warnings).toEqual([
    "AGENTS.md:1: skipped a.txt#L1001: only 1000 headings and ranges are read",
    "AGENTS.md:1: skipped r: the search passed 100000 files and folders; narrow the globs",
  ]);
});

test("only the first 20,000 @ signs are looked at, and the user is told", async () => {
  expect(await imports({ "AGENTS.md": `${"@ ".repeat(20_000)}@a.md`, "a.md": "" })).toMatchObject({
    paths: [],
    warnings: ["AGENTS.md:1: skipped AGENTS.md: only the first 20000 @ signs are looked at"],
  });
});

test.each([
  { own: 2, project: 1, trusted: false, loaded: 1, refused: false },
  { own: 2, project: 3, trusted: false, loaded: 2, refused: true },
  { own: 2, project: 3, trusted: true, loaded: 3, refused: false },
])("a project's limit: %j", async ({ own, project, trusted, loaded, refused }) => {
  const settings = { [GLOBAL]: `{"maxFiles": ${own}}`, ".pi/file-reference.json": `{"maxFiles": ${project}}` };
  const { texts, warnings } = await imports(
    { ...settings, ...many(3, (n) => [`r/${n}.md`, "x"]), "AGENTS.md": "@r/" },
    { trusted },
  );
  expect(Object.values(texts).filter((text) => text === "x")).toHaveLength(loaded);
  expect(warnings.some((warning) => warning.includes("only a trusted project can raise"))).toBe(refused);
});

test("a bad or misspelt setting is named, and the good ones hold", async () => {
  const settings = '{\n"maxFiles": "many",\n"maxfilebytes": 1,\n"maxTotalBytes": 1, // tiny\n}';
  const { texts, warnings } = await imports({ [GLOBAL]: settings, "AGENTS.md": "@a.md", "a.md": "long" });
  expect(texts).toEqual({ "a.md": POINTER });
  expect(warnings[0].split("\n")).toEqual([
    `${GLOBAL}:2: "maxFiles" must be a whole number from 0 to 10000, so it is ignored.`,
    `${GLOBAL}:3: "maxfilebytes" is not a setting. There are: maxFileBytes, maxTotalBytes, maxFiles, discover.`,
  ]);
});

test("the published schema is the source's", async () => {
  const json = JSON.stringify(SettingsSchema, (key, value) => (key === "expected" ? undefined : value), 2);
  await expect(`${json}\n`).toMatchFileSnapshot("../settings.schema.json");
});

test("a file that changes, goes or comes is told once, and a save of the same text is not", async () => {
  const { box, copy, ctx, warnings } = await imports({
    "AGENTS.md": "@a.md @b.md @c.md @r/",
    "a.md": "A",
    "b.md": "B",
    "r/1.md": "",
  });
  const before = structuredClone(copy.files());
  const toldAfter = async (change) => {
    warnings.length = 0;
    change();
    await copy.noticeChanges(ctx);
    return warnings.map((warning) => /changed on disk \((.*)\)/.exec(warning)[1]);
  };
  expect(await toldAfter(() => box.write({ "a.md": "A\n", "r/draft.swp": "" }))).toEqual([]);
  expect(await toldAfter(() => box.write({ "a.md": "new" }))).toEqual(["a.md"]);
  expect(await toldAfter(() => box.write({ "a.md": "newer" }))).toEqual([]);
  expect(await toldAfter(() => rmSync(box.path("b.md")))).toEqual(["b.md"]);
  expect(await toldAfter(() => box.write({ "c.md": "", "r/2.md": "" }))).toEqual(["c.md, r/2.md"]);
  expect(copy.files()).toEqual(before);
});

test("the tree has each file under its importer, with tokens and reasons, and no escape sequence", async () => {
  const files = { "AGENTS.md": "@a.md\n@gone.md @r/", "a.md": "Read @b.md and @AGENTS.md", "b.md": "x".repeat(4000) };
  const { ctx, copy } = await imports({ ...files, "r/\u001b[2Jx\n.md": "" });
  expect((await copy.tree(ctx)).split("\n")).toEqual([
    "References: 3 files, about 1,007 tokens, 1 skipped",
    "AGENTS.md",
    "├─ a.md · line 1 · 7 tokens",
    "│  ├─ b.md · line 1 · 1,000 tokens",
    "│  └─ AGENTS.md · line 1 · already included",
    "├─ gone.md · line 2 · skipped",
    "│    no such file",
    "└─ r/x\ufffd.md · line 2 · 0 tokens",
  ]);
});

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";
import { REPO, sandbox, scene } from "@pi-kin/testkit/vitest";
import { expect, test } from "vitest";
import { buildDist } from "../scripts/packaging/dist.ts";

const manifest = { name: "probe", version: "1.0.0", pi: { extensions: ["./dist/extension.ts"] } };
const build = (box) => buildDist({ folder: box.path("~/probe"), manifest }, box.path("~/probe/dist"));

// With the checkout's node_modules in reach, a native import of Pi would succeed and give a second copy.
const probe = (files) => ({
  "~/probe/package.json": JSON.stringify({ ...manifest, type: "module" }),
  "~/probe/node_modules": { symlink: join(REPO, "node_modules") },
  ...Object.fromEntries(Object.entries(files).map(([name, text]) => [`~/probe/src/${name}`, text])),
});

const lazy = (edition) => `
  import { SessionManager } from "@earendil-works/pi-coding-agent";
  import { readJson } from "@pi-kin/prompt-sections/files";
  globalThis.lazyRuns++;
  export const describe = (ctx) =>
    ({ edition: ${edition}, samePi: ctx.sessionManager instanceof SessionManager, json: readJson("a.json").value });`;

const index = `
  globalThis.lazyRuns ??= 0;
  let calls = 0;
  async function report(ctx) {
    const lazyRunsBefore = globalThis.lazyRuns;
    const { describe } = await import("./views/lazy.ts");
    const { Text } = await import("@earendil-works/pi-tui");
    const facts = { calls: ++calls, lazyRunsBefore, tui: typeof Text, url: import.meta.url, ...describe(ctx) };
    ctx.ui.notify(JSON.stringify(facts));
  }
  globalThis.firstReport ??= report;
  export default function (pi) {
    pi.registerCommand("report", { handler: (which, ctx) => (which === "old" ? globalThis.firstReport : report)(ctx) });
    pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() });
  }`;

test("a built extension uses Pi's own modules, stays lazy, and outlives an update and a reload", async () => {
  const files = { ...probe({ "index.ts": index, "views/lazy.ts": lazy(1) }), "a.json": '{ "a": 1, } // comment' };
  const box = await scene({ files, extensions: ["~/probe"] });
  await build(box);
  const pi = box.rpc();
  await pi.send({ type: "get_state" });
  box.write({ "~/probe/src/views/lazy.ts": lazy(2) });
  await build(box);
  for (const line of ["/again", "/report", "/report", "/report old"]) await pi.prompt(line);

  const same = {
    samePi: true,
    tui: "function",
    json: { a: 1 },
    url: `file://${box.path("~/probe/dist/extension.ts")}`,
  };
  expect(pi.notices().map((notice) => JSON.parse(notice))).toEqual([
    { ...same, edition: 2, calls: 1, lazyRunsBefore: 0 },
    { ...same, edition: 2, calls: 2, lazyRunsBefore: 1 },
    { ...same, edition: 1, calls: 1, lazyRunsBefore: 1 },
  ]);
  expect(pi.stderr()).toBe("");
  const licences = readFileSync(box.path("~/probe/dist/THIRD-PARTY-LICENSES.txt"), "utf8");
  expect(licences).toMatch(/== jsonc-parser \S+ \(MIT\) ==.*Permission is hereby granted/s);
});

test("Node's compile cache holds the code that runs at start-up, and not the lazy code", async () => {
  const index = `globalThis.setAtStart = 1; export default () => import("./lazy.ts");`;
  const box = sandbox(probe({ "index.ts": index, "lazy.ts": "globalThis.setLater = 1;" }));
  await build(box);
  const cached = new Script(readFileSync(box.path("~/probe/dist/bundle.cjs"), "utf8")).createCachedData();
  expect([cached.includes("setAtStart"), cached.includes("setLater")]).toEqual([true, false]);
});

test("a package's command line runs with no node_modules", async () => {
  const cli = `import { Type } from "typebox"; console.log(JSON.stringify(Type.String()));`;
  const box = sandbox(probe({ "index.ts": "export default () => {};", "cli.ts": cli }));
  await build(box);
  box.write({ "cli.mjs": readFileSync(box.path("~/probe/dist/cli.js")) });
  expect(execFileSync(process.execPath, [box.path("cli.mjs")], { encoding: "utf8" })).toBe('{"type":"string"}\n');
});

test.each([
  [
    "must run without Pi",
    { "index.ts": "", "cli.ts": `import { VERSION } from "@earendil-works/pi-coding-agent"; console.log(VERSION);` },
  ],
  ["uses import.meta", { "index.ts": `import "./a/b.ts";`, "a/b.ts": "console.log(import.meta.url);" }],
  ["not-installed", { "index.ts": `import "not-installed";` }],
])("the build refuses what would only fail once installed: %s", async (cause, files) => {
  await expect(build(sandbox(probe(files)))).rejects.toThrow(cause);
});

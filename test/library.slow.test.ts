// The contract as another author meets it: from its tarball, outside this checkout.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { REPO, sandbox, scene } from "@pi-kin/testkit/vitest";
import { expect, test } from "vitest";
import { packTarball } from "../scripts/packaging/tarball.ts";
import { publicPackages } from "../scripts/packaging/workspace.ts";
import { npmInstall, onlineEnv, piCommand, run } from "./support/installing.ts";

const [contract] = publicPackages(["prompt-sections"]);

const extension = `
  import { addSection } from "@pi-kin/prompt-sections";
  import { readJson } from "@pi-kin/prompt-sections/files";
  import { comparePrefix } from "@pi-kin/prompt-sections/prefix";
  import { isInside } from "@pi-kin/prompt-sections/project";
  import { asAttribute } from "@pi-kin/prompt-sections/text";
  export const facts = () => [readJson("a.json").status, comparePrefix(1, 1).shared, isInside("/a", "/a/b"), asAttribute("<")].join(" ");
  /** @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} pi */
  export default (pi) => addSection(pi, { name: "facts", layer: "session", text: facts });`;
const FACTS = "read 1 true &#60;";

async function strangerInstalledByPi(entry) {
  const box = await scene({ files: { "a.json": "{ /* empty */ }", [`~/stranger/${entry}`]: extension } });
  const dependencies = { [contract.manifest.name]: `file:${await packTarball(contract, box.path("~/out"))}` };
  const manifest = { name: "stranger", version: "1.0.0", type: "module", pi: { extensions: [entry] }, dependencies };
  box.write({ "~/stranger/package.json": JSON.stringify(manifest) });
  await run("npm", ["pack"], { cwd: box.path("~/stranger"), env: onlineEnv(box) });
  await piCommand(box, ["install", `npm:stranger@file:${box.path("~/stranger/stranger-1.0.0.tgz")}`]);
  return box;
}

async function expectSection(box) {
  expect(await box.print("hello")).toEqual({ code: 0, stdout: "done\n", stderr: "" });
  expect(box.requests.at(-1).system).toContain(`<facts>\n${FACTS}\n</facts>`);
}

test("a stranger's compiled extension can depend on the contract", async () => {
  await expectSection(await strangerInstalledByPi("index.js"));
});

test("a stranger's TypeScript extension can, and never loads a second Pi that lies in reach", async () => {
  const box = await strangerInstalledByPi("index.ts");
  await expectSection(box);
  for (const name of ["@earendil-works/pi-coding-agent", "typebox"]) {
    box.write({
      [`~/node_modules/${name}/package.json`]: JSON.stringify({ exports: { ".": "./a.js", "./value": "./a.js" } }),
      [`~/node_modules/${name}/a.js`]: `console.error("a second ${name}"); exports.Value = {};
        exports.getAgentDir = exports.hasTrustRequiringProjectResources = exports.ProjectTrustStore = exports.parseArgs = exports.VERSION = 0;`,
    });
  }
  await expectSection(box);
});

test("its author's own tools can run and type-check every entry", async () => {
  const box = sandbox({
    "a.json": "{}",
    "package.json": '{ "type": "module" }',
    "index.js": extension,
    "wrong.ts": `import { asText } from "@pi-kin/prompt-sections/text";
      import { layerOf } from "@pi-kin/prompt-sections";
      // @ts-expect-error
      asText(1);
      // @ts-expect-error
      layerOf("a") satisfies number;`,
  });
  await npmInstall(box, ["--legacy-peer-deps", await packTarball(contract, box.path("~/out"))]);
  for (const peer of ["@earendil-works", "@types", "typebox"]) {
    symlinkSync(join(REPO, "node_modules", peer), box.path(`node_modules/${peer}`));
  }
  const here = { cwd: box.project };
  const script = `console.log((await import("./index.js")).facts())`;
  expect(await run(process.execPath, ["--input-type=module", "-e", script], here)).toBe(`${FACTS}\n`);
  const check = "--strict --noEmit --checkJs --skipLibCheck --module nodenext index.js wrong.ts".split(" ");
  expect(await run(join(REPO, "node_modules/.bin/tsc"), check, here)).toBe("");
});

import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isInside } from "@pi-kin/prompt-sections/project";
import { parseSync, Visitor } from "rolldown/utils";
import { expect, test } from "vitest";
import { publicPackages, SUPPLIED_BY_PI } from "../scripts/packaging/workspace.ts";

const CONTRACT = "@pi-kin/prompt-sections";

/** Every module that a source names, for its types too. A computed name is given as its code. */
function importsOf(code) {
  const found = [];
  const add = ({ source }) => source && found.push(source.value ?? code.slice(source.start, source.end));
  new Visitor({
    ImportDeclaration: add,
    ImportExpression: add,
    ExportAllDeclaration: add,
    ExportNamedDeclaration: add,
    TSImportType: add,
  }).visit(parseSync("source.ts", code).program);
  return found;
}

function isAllowed(id, file, { folder, manifest }) {
  if (id.startsWith("node:")) return true;
  if (id.startsWith(".")) return isInside(join(folder, "src"), resolve(dirname(file), id));
  const name = /^(@[^/]+\/)?[^/]*/.exec(id)[0];
  if (name.startsWith("@pi-kin/") && name !== CONTRACT) return false;
  return name in ((SUPPLIED_BY_PI.test(id) ? manifest.peerDependencies : manifest.dependencies) ?? {});
}

test.each(publicPackages())("$id imports only the contract, Pi, Node and what it declares", (pkg) => {
  const sources = readdirSync(join(pkg.folder, "src"), { recursive: true }).filter((name) => name.endsWith(".ts"));
  const strays = sources.flatMap((name) => {
    const file = join(pkg.folder, "src", name);
    const ids = importsOf(readFileSync(file, "utf8"));
    return ids.filter((id) => !isAllowed(id, file, pkg)).map((id) => `src/${name}: ${id}`);
  });
  expect(sources).toContain("index.ts");
  expect(strays).toEqual([]);
  // A copy of one of Pi's modules would be installed, and loaded beside Pi's own.
  expect(Object.keys(pkg.manifest.dependencies ?? {}).filter((name) => SUPPLIED_BY_PI.test(name))).toEqual([]);
});

test("the rule sees each way to reach another extension", () => {
  const pkg = { folder: "/p/a", manifest: { dependencies: { [CONTRACT]: "1", "@pi-kin/subagents": "1" } } };
  const code = `
    import { a } from "@pi-kin/prompt-sections/text";
    import type { B } from "@pi-kin/subagents";
    export * from "../../b/src/index.ts";
    export { c } from "undeclared";
    type D = import("typebox").D;
    await import(name);`;
  expect(importsOf(code).filter((id) => !isAllowed(id, "/p/a/src/index.ts", pkg))).toEqual([
    "@pi-kin/subagents",
    "../../b/src/index.ts",
    "undeclared",
    "typebox",
    "name",
  ]);
});

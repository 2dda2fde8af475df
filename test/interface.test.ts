// To accept a change: npm run tool -- vitest run test/interface -u
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { extensionSource, scene } from "@pi-kin/testkit/vitest";
import { parseSync } from "rolldown/utils";
import { expect, test } from "vitest";
import { publicPackages } from "../scripts/packaging/workspace.ts";

const probe = `export default (pi) =>
  pi.on("session_start", () => console.error(JSON.stringify({ tools: pi.getAllTools(), commands: pi.getCommands() })));`;

const WORDING = new Set(["description", "title", "expected", "examples", "$schema", "$id"]);

/** One line for each key, at any depth, with what it takes. Wording is no part of the interface. */
function keysOf(path, schema, mark = "") {
  const { properties = {}, required = [], $defs = {}, ...rest } = schema;
  const shape = JSON.stringify(rest, (key, value) => (WORDING.has(key) && !value?.type ? undefined : value));
  return [
    `${path}${mark} ${shape}`,
    ...Object.entries(properties).flatMap(([key, of]) =>
      keysOf(`${path}.${key}`, of, required.includes(key) ? "" : "?"),
    ),
    ...Object.entries($defs).flatMap(([key, of]) => keysOf(`${path}#${key}`, of)),
  ];
}

function exportsOf({ folder, manifest }) {
  return Object.entries(manifest.exports ?? {}).flatMap(([entry, file]) => {
    const { staticExports } = parseSync(file, readFileSync(join(folder, file), "utf8")).module;
    const names = staticExports.flatMap(({ entries }) => entries.map(({ exportName }) => exportName.name));
    return names.sort().map((name) => `export ${entry} ${name}`);
  });
}

function settingsOf({ folder }) {
  const files = readdirSync(folder).filter((name) => name.endsWith(".schema.json"));
  return files.flatMap((name) => keysOf(`setting ${name} $`, JSON.parse(readFileSync(join(folder, name), "utf8"))));
}

test("the public interface is as recorded", async () => {
  const packages = publicPackages();
  const extensions = packages.filter(({ manifest }) => manifest.pi).map(({ id }) => extensionSource(id));
  const box = await scene({ files: { "probe.ts": probe }, extensions: [...extensions, "probe.ts"] });
  const [session, help] = await Promise.all([box.print("Hello."), box.print([], { args: ["--help"] })]);
  const { tools, commands } = JSON.parse(session.stderr);
  const flags = /Extension CLI Flags:\n(.*?)\n\n/s
    .exec(help.stdout + help.stderr)[1]
    .matchAll(/^ +(--\S+(?: <value>)?)/gm);

  const sections = packages.map((pkg) => {
    const own = ({ sourceInfo }) => sourceInfo.path === extensionSource(pkg.id);
    return [
      `# ${pkg.manifest.name}`,
      ...exportsOf(pkg),
      ...Object.keys(pkg.manifest.bin ?? {}).map((name) => `program ${name}`),
      ...commands.filter(own).map(({ name }) => `command /${name}`),
      ...tools.filter(own).flatMap(({ name, parameters }) => keysOf(`tool ${name}`, parameters)),
      ...settingsOf(pkg),
    ];
  });
  const lines = [...sections, ["# Flags", ...[...flags].map(([, flag]) => flag).sort()]];
  await expect(`${lines.map((section) => section.join("\n")).join("\n\n")}\n`).toMatchFileSnapshot("interface.txt");
});

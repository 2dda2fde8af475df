// Publishes each package whose version npm does not have yet, as the tarball that `npm run pack` writes.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { runScript } from "./packaging/script.ts";
import { packTarball } from "./packaging/tarball.ts";
import { publicPackages, ROOT } from "./packaging/workspace.ts";

await runScript(async (npmOptions) => {
  const packages = publicPackages();
  const unversioned = packages.find(({ manifest }) => manifest.version === "0.0.0");
  if (unversioned) throw new Error(`${unversioned.manifest.name} has no version yet. Run "npm run release:version".`);
  const due = packages.filter(({ manifest }) => !isPublished(`${manifest.name}@${manifest.version}`, npmOptions));
  // All are packed first, so that a broken build publishes nothing.
  const releases: string[][] = [];
  for (const pkg of due) {
    const tag = pkg.manifest.version.includes("-") ? "next" : "latest";
    releases.push([await packTarball(pkg, join(ROOT, "out")), "--access=public", `--tag=${tag}`]);
  }
  for (const release of releases) run("npm", ["publish", ...release, ...npmOptions]);
  run("changeset", ["git-tag"]);
});

function isPublished(spec: string, npmOptions: string[]): boolean {
  const { status, stdout, stderr } = spawnSync("npm", ["view", spec, "version", ...npmOptions], { encoding: "utf8" });
  if (status !== 0 && !stderr.includes("E404")) throw new Error(`Could not ask npm about ${spec}:\n${stderr}`);
  return status === 0 && stdout.trim() !== "";
}

function run(program: string, args: string[]): void {
  if (spawnSync(program, args, { cwd: ROOT, stdio: "inherit" }).status === 0) return;
  throw new Error(`"${program} ${args[0]}" failed; see above. Running this again goes on from there.`);
}

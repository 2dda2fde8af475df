// Writes each package's tarball to out/, or only those of the packages named: npm run pack -- subagents
import { join } from "node:path";
import { runScript } from "./packaging/script.ts";
import { packTarball } from "./packaging/tarball.ts";
import { publicPackages, ROOT } from "./packaging/workspace.ts";

await runScript(async (ids) => {
  for (const pkg of publicPackages(ids)) {
    const tarball = await packTarball(pkg, join(ROOT, "out"));
    console.log(pkg.manifest.pi ? `pi install "npm:${pkg.manifest.name}@file:${tarball}"` : `npm install "${tarball}"`);
  }
});

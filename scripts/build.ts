// Builds each package's dist/, or only those of the packages named: npm run build -- subagents
import { join } from "node:path";
import { buildDist } from "./packaging/dist.ts";
import { runScript } from "./packaging/script.ts";
import { publicPackages } from "./packaging/workspace.ts";

await runScript(async (ids) => {
  for (const pkg of publicPackages(ids)) {
    await buildDist(pkg, join(pkg.folder, "dist"));
    console.error(`Built packages/${pkg.id}/dist`);
  }
});

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** What Pi hands to an extension. A second copy of one of these must never be loaded. */
export const SUPPLIED_BY_PI = /^(@earendil-works\/pi-(ai|agent-core|coding-agent|tui)|typebox)(\/|$)/;

export interface Manifest {
  name: string;
  version: string;
  private?: boolean;
  license?: string;
  pi?: { extensions: string[] };
  dependencies?: Record<string, string>;
  peerDependencies?: Record<string, string>;
  publishConfig?: { exports?: unknown };
}

export interface Package {
  /** The folder's name under packages/. */
  id: string;
  folder: string;
  manifest: Manifest;
}

export function readManifest(folder: string): Manifest {
  return JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
}

/** The packages that we publish: all of them, or those whose folders are named. */
export function publicPackages(ids: string[] = []): Package[] {
  const all = readdirSync(join(ROOT, "packages"))
    .map((id) => ({ id, folder: join(ROOT, "packages", id) }))
    .filter(({ folder }) => existsSync(join(folder, "package.json")))
    .map(({ id, folder }) => ({ id, folder, manifest: readManifest(folder) }))
    .filter(({ manifest }) => !manifest.private);
  const known = all.map(({ id }) => id);
  const unknown = ids.find((id) => !known.includes(id));
  if (unknown) throw new Error(`No package is named "${unknown}". The packages: ${known.join(", ")}.`);
  return ids.length > 0 ? all.filter(({ id }) => ids.includes(id)) : all;
}

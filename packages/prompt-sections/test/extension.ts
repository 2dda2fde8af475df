import { join } from "node:path";
import { REPO } from "@pi-kin/testkit/vitest";

export const SOURCE = join(REPO, "packages/prompt-sections/src");

/** The text of an extension that has the contract as `kin`. */
export function extension(body, folder = SOURCE) {
  return `import * as kin from ${JSON.stringify(join(folder, "index.ts"))};\nexport default (pi) => { ${body} };`;
}

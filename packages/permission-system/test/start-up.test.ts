import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

test("start-up loads no judge and no shell parser, since each source file costs about a millisecond", () => {
  const source = new URL("../src/", import.meta.url).href;
  const loaded = new Set([`${source}index.ts`]);
  for (const url of loaded) {
    const imports = readFileSync(new URL(url), "utf8").matchAll(/^(?:import|export) (?!type )[^;]*?from "(\.[^"]+)"/gm);
    for (const [, id] of imports) loaded.add(new URL(id, url).href);
  }
  const files = [...loaded].map((url) => url.slice(source.length));
  expect(files).toContain("policy/load.ts");
  expect(files.filter((file) => /^(judge|shell)\/|^wording/.test(file))).toEqual([]);
});

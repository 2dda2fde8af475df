import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

/** The files that load with `file`. From sources, each costs every start of Pi about a millisecond. */
function loadedWith(file, found = new Set()) {
  if (found.has(file)) return found;
  found.add(file);
  const code = readFileSync(join(import.meta.dirname, "../src", file), "utf8");
  for (const [, id] of code.matchAll(/^(?:import|export) (?!type )[^;]*?from "(\.[^"]+)"/gm))
    loadedWith(join(dirname(file), id), found);
  return found;
}

test("start-up loads no protocol, no view and no code for a run", () => {
  const late = /^(callers|views|runs|runners|worktrees|queue|resolve)\//;
  expect([...loadedWith("index.ts")].filter((file) => late.test(file)).sort()).toEqual([
    "callers/commands.ts",
    "callers/extensions.ts",
    "views/lazy-row.ts",
  ]);
});

import { defineConfig } from "vitest/config";

const exclude = ["**/node_modules/**", ".toolchain/**", "bench/.work/**"];
/** To keep `npm test` under five minutes, the longest of the subagents suite run only on the bundle. */
const bundleOnly = "packages/subagents/test/{durability,process,stored-growth,worktree}.test.ts";

export default defineConfig({
  test: {
    // Most of a test's time is spent in a Pi process of its own, so every core gets a worker.
    maxWorkers: "100%",
    projects: [
      {
        test: {
          name: "fast",
          exclude: [...exclude, "**/*.slow.test.ts", bundleOnly],
          testTimeout: 60_000,
          hookTimeout: 60_000,
        },
      },
      { test: { name: "slow", include: ["**/*.slow.test.ts"], exclude, testTimeout: 600_000, hookTimeout: 600_000 } },
      {
        test: {
          name: "bundle",
          include: ["packages/subagents/test/*.test.ts"],
          exclude: [...exclude, "**/*.slow.test.ts"],
          env: { PI_KIN_ENTRY: "dist/extension.ts" },
          testTimeout: 60_000,
          hookTimeout: 60_000,
        },
      },
    ],
  },
});

import { defineConfig } from "vitest/config";

const exclude = ["**/node_modules/**", ".toolchain/**", "bench/.work/**"];
/** These run with the slow tests, which keeps `npm test` under five minutes on two cores of 2 GHz. */
const longSubagents = [
  "asides",
  "authority",
  "background",
  "client",
  "commands",
  "durability",
  "first-reply",
  "guarded-resume",
  "limits",
  "local-server",
  "nesting",
  "parent-rules",
  "peers",
  "private",
  "process",
  "stored-growth",
  "worktree",
  "worktree-git",
].map((name) => `packages/subagents/test/${name}.test.ts`);

export default defineConfig({
  test: {
    // Most of a test's time is spent in a Pi process of its own, so every core gets a worker.
    maxWorkers: "100%",
    projects: [
      {
        test: {
          name: "fast",
          exclude: [...exclude, "**/*.slow.test.ts", ...longSubagents],
          testTimeout: 60_000,
          hookTimeout: 60_000,
        },
      },
      { test: { name: "long", include: longSubagents, exclude, testTimeout: 60_000, hookTimeout: 60_000 } },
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

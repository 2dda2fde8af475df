import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { judgeSync } from "../../packages/permission-system/src/judge/call.ts";
import { loadPolicy } from "../../packages/permission-system/src/policy/load.ts";
import { workspaceOf } from "../../packages/permission-system/src/policy/workspace.ts";
import type { Measurement } from "../sections/micro.ts";
import { median, pairedRatio, TENFOLD } from "../trials.ts";

const CALLS = [
  ...[
    "git status --short && git diff --stat",
    "cat src/a.ts | grep -n TODO | head -20",
    "CI=1 timeout 60 npm test 2>&1 | tail -30",
    "for f in src/*.ts; do wc -l $f; done",
    "grep -rn TODO src",
    "rm -rf build",
  ].map((command) => ({ tool: { name: "bash" }, input: { command } })),
  ...["read", "edit"].map((name) => ({ tool: { name }, input: { path: "src/a.ts" } })),
];

/** The median, over rounds, of the mean time of a verdict on the calls above, in milliseconds. */
function verdictTime(home: string, ruleCount: number): number {
  const rules = (pattern: (index: number) => string): object =>
    Object.fromEntries(
      Array.from({ length: ruleCount / 2 }, (_, index) => [pattern(index), index % 2 ? "allow" : "deny"]),
    );
  const permission = { bash: rules((index) => `tool${index} run *`), path: rules((index) => `*/private${index}/*`) };
  const workspace = workspaceOf({ cwd: join(home, "project"), home, agentDir: join(home, "agent") });
  const policy = loadPolicy({
    workspace,
    trusted: true,
    agentRules: [{ rules: permission, file: "bench", trusted: true }],
  });
  const rounds = Array.from({ length: 300 }, () => {
    const start = performance.now();
    for (const call of CALLS) judgeSync(call, { workspace, policy, mode: "default", approvals: () => [] });
    return (performance.now() - start) / CALLS.length;
  });
  return median(rounds);
}

export async function measure(): Promise<Measurement[]> {
  const home = mkdtempSync(join(tmpdir(), "pi-kin-bench-"));
  try {
    mkdirSync(join(home, "project/src"), { recursive: true });
    for (const name of ["a", "b", "c"]) writeFileSync(join(home, `project/src/${name}.ts`), "");
    const typical = verdictTime(home, 30);
    const tenTimes = await pairedRatio(
      3,
      () => verdictTime(home, 300),
      () => verdictTime(home, 30),
    );
    return [
      { name: "a typical verdict, with 30 rules", value: typical, unit: "ms", mark: 1 },
      { name: "time for ten times the rules", value: tenTimes, unit: "×", mark: TENFOLD },
    ];
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}

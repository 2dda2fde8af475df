// What a monorepo's 500 instruction files add to start-up and to a tool call, in real Pi, with the loading of modules.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { call, createScene, extensionSource, type Files, inTurn, REPO } from "@pi-kin/testkit";
import type { Measurement } from "../sections/micro.ts";
import { median } from "../trials.ts";

const PROSE = "Keep functions short, and name a test for what the user sees. Run `pnpm test` first.\n\n".repeat(24);
const ALWAYS = 10;
const CALLS = 12;
const ROUNDS = 3;

/** Start-up reads the frontmatter of each rule and nothing of a subfolder, so all rules is the worst case. */
const SHAPES = { "250 rules, 250 subfolders": 250, "500 rules": 500 };
const PACKAGE = join(REPO, "packages/file-reference");
const INSTALLS = { built: PACKAGE, "from sources": extensionSource("file-reference") };

/** Pi runs handlers in load order, so an extension on each side of ours times all that ours does in an event. */
const EVENTS = JSON.stringify(["session_start", "before_agent_start", "message_start", "tool_result", "message_end"]);
const CLOCKS = {
  "before.ts": `export default (pi) => {
    for (const name of ${EVENTS}) pi.on(name, () => { globalThis.began = performance.now(); });
  };`,
  "after.ts": `import { writeFileSync } from "node:fs";
  export default (pi) => {
    const times = {};
    for (const name of ${EVENTS}) pi.on(name, ({ message }) => {
      const ms = performance.now() - globalThis.began;
      (times[message ? name + " " + message.role : name] ??= []).push(ms);
    });
    pi.on("session_shutdown", () => writeFileSync("times.json", JSON.stringify(times)));
  };`,
};

export async function measure(): Promise<Measurement[]> {
  if (!existsSync(join(PACKAGE, "dist"))) throw new Error('file-reference is not built. Use "npm run bench".');
  const all: Measurement[] = [];
  for (const [shape, rules] of Object.entries(SHAPES)) {
    for (const [install, extension] of Object.entries(INSTALLS)) {
      const runs: Measurement[][] = [];
      for (let round = 0; round <= ROUNDS; round++) runs.push(await session(rules, extension));
      // The first start fills the caches of compiled code, which a user's later starts find full.
      const [first = [], ...counted] = runs;
      for (const [index, figure] of first.entries()) {
        const value = median(counted.map((figures) => figures[index]?.value ?? Number.NaN));
        all.push({ ...figure, name: `${shape}, ${install}, ${figure.name}`, value });
      }
    }
  }
  return all;
}

function monorepo(rules: number): Files {
  const files: Files = { ".git/HEAD": "" };
  for (let n = 0; n < rules; n++) {
    const paths = n < rules - ALWAYS ? `---\npaths:\n  - "packages/p${n}/src/**/*.{ts,tsx}"\n---\n` : "";
    files[`.claude/rules/p${n}.md`] = paths + PROSE;
  }
  for (let n = 0; n < 500 - rules; n++) files[`packages/p${n}/AGENTS.md`] = PROSE;
  for (let n = 0; n < CALLS; n++) files[`packages/p${n}/src/api/index.ts`] = "code";
  return files;
}

/** Reads a file of each package twice. The first read brings its instructions. */
async function session(rules: number, extension: string): Promise<Measurement[]> {
  const reads = Array.from({ length: 2 * CALLS }, (_, n) =>
    call("read", { path: `packages/p${n % CALLS}/src/api/index.ts` }),
  );
  const scene = await createScene({
    files: { ...monorepo(rules), ...CLOCKS },
    model: inTurn(...reads),
    extensions: ["before.ts", extension, "after.ts"],
  });
  try {
    const { stderr } = await scene.print("go");
    const sent = (scene.requests.at(-1)?.text.split("<project_instructions ").length ?? 0) - 1;
    const wanted = ALWAYS + CALLS * (rules < 500 ? 2 : 1);
    if (sent !== wanted) throw new Error(`${sent} of ${wanted} instruction files were sent.\n${stderr}`);
    const times: Record<string, number[]> = JSON.parse(readFileSync(scene.path("times.json"), "utf8"));
    const ms = (event: string, n = 0): number => times[event]?.[n] ?? Number.NaN;
    const calls = reads.map((_, n) => ms("tool_result", n) + ms("message_end toolResult", n));
    const perCall = { unit: "ms", mark: 1 };
    return [
      { name: "start-up", value: ms("session_start") + ms("before_agent_start"), unit: "ms", mark: 20 },
      { name: "once, while the model writes its first answer", value: ms("message_start assistant"), unit: "ms" },
      { name: "a tool call", value: median(calls.slice(CALLS)), ...perCall },
      { name: "a tool call that brings instructions", value: median(calls.slice(0, CALLS)), ...perCall },
      { name: "the session's first such call", value: calls[0] ?? Number.NaN, ...perCall },
    ];
  } finally {
    await scene.close();
  }
}

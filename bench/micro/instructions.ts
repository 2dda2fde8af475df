// What a monorepo's 500 instruction files add to start-up and to a tool call.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { createEventBus, type ExtensionAPI, SessionManager } from "@earendil-works/pi-coding-agent";
import { createSandbox, type Files } from "@pi-kin/testkit";
import type { Measurement } from "../sections/micro.ts";
import { median } from "../trials.ts";

const PROSE = "Keep functions short, and name a test for what the user sees. Run `pnpm test` first.\n\n".repeat(24);
const SOURCE = new URL("../../packages/file-reference/src/", import.meta.url);
const MODULES = [
  "references",
  "on-demand",
  "discovery/discover",
  "discovery/hidden",
  "discovery/patterns",
  "loading/later",
];
const ALWAYS = 10;
const CALLS = 50;

/** Start-up reads the frontmatter of each rule and nothing of a subfolder, so all rules is the worst case. */
const SHAPES = { "250 rules, 250 subfolders": 250, "500 rules": 500 };

/** Each round is a fresh process, as a start is. */
export async function measure(): Promise<Measurement[]> {
  return Object.entries(SHAPES).flatMap(([shape, rules]) => {
    const box = createSandbox(monorepo(rules));
    try {
      const run = (): Measurement[] =>
        JSON.parse(
          execFileSync(process.execPath, [fileURLToPath(import.meta.url)], {
            cwd: box.project,
            env: box.env,
            encoding: "utf8",
          }),
        );
      const runs = [run(), run(), run()];
      return (runs[0] ?? []).map((figure, index) => ({
        ...figure,
        name: `${shape}, ${figure.name}`,
        value: median(runs.map((figures) => figures[index]?.value ?? Number.NaN)),
      }));
    } finally {
      box.remove();
    }
  });
}

function monorepo(rules: number): Files {
  const files: Files = { ".git/HEAD": "" };
  for (let n = 0; n < rules; n++) {
    const paths = n < rules - ALWAYS ? `---\npaths:\n  - "packages/p${n}/src/**/*.{ts,tsx}"\n---\n` : "";
    files[`.claude/rules/p${n}.md`] = paths + PROSE;
  }
  for (let n = 0; n < 500 - rules; n++) files[`packages/p${n}/AGENTS.md`] = PROSE;
  for (let n = 0; n < CALLS; n++) files[`packages/p${n}/src/api/index.ts`] = "";
  return files;
}

/** Runs the extension's own handlers, as Pi calls them. */
async function measureHere(): Promise<Measurement[]> {
  const { default: extension } = await import("../../packages/file-reference/src/index.ts");
  // Node strips their types here, which neither the bundle nor Pi's cache of compiled sources has to do.
  for (const name of MODULES) await import(new URL(`${name}.ts`, SOURCE).href);
  const handlers: [string, (event: object, ctx: object) => unknown][] = [];
  const on = (...handler: (typeof handlers)[number]): unknown => handlers.push(handler);
  extension({ on, events: createEventBus(), registerCommand: () => undefined } as unknown as ExtensionAPI);
  const ctx = { cwd: process.cwd(), isProjectTrusted: () => false, sessionManager: SessionManager.inMemory() };
  async function emit(name: string, event: object): Promise<unknown> {
    let result: unknown;
    for (const [type, handler] of handlers) if (type === name) result = await handler(event, ctx);
    return result;
  }

  await emit("session_start", {});
  const contextFiles: unknown[] = [];
  const began = performance.now();
  await emit("before_agent_start", { systemPromptOptions: { contextFiles } });
  const startUp = performance.now() - began;
  if (contextFiles.length !== ALWAYS) throw new Error(`${contextFiles.length} of ${ALWAYS} rules loaded at the start.`);

  async function readEach(bringsInstructions: boolean): Promise<number[]> {
    const times: number[] = [];
    for (let n = 0; n < CALLS; n++) {
      const call = { toolCallId: `call${n}`, toolName: "read", content: [{ type: "text", text: "code" }] };
      const start = performance.now();
      await emit("tool_result", { ...call, input: { path: `packages/p${n}/src/api/index.ts` } });
      const changed = await emit("message_end", { message: { role: "toolResult", ...call } });
      times.push(performance.now() - start);
      if (!!changed !== bringsInstructions) throw new Error(`The read in package ${n} got the wrong instructions.`);
    }
    return times;
  }
  const [bringing, later] = [await readEach(true), await readEach(false)];
  return [
    { name: "start-up", value: startUp, unit: "ms", mark: 20 },
    { name: "a tool call", value: median(later), unit: "ms", mark: 1 },
    { name: "a tool call that brings instructions", value: median(bringing), unit: "ms", mark: 1 },
    { name: "the session's first such call", value: bringing[0] ?? Number.NaN, unit: "ms" },
  ];
}

if (process.argv[1] === fileURLToPath(import.meta.url)) console.log(JSON.stringify(await measureHere()));

import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createEventBus } from "@earendil-works/pi-coding-agent";
import { scene } from "@pi-kin/testkit/vitest";
import { expect, test } from "vitest";
import { answer, ask } from "../src/index.ts";
import { extension, SOURCE } from "./extension.ts";

test("a question nobody answers is absent, and an answer that throws has failed", async () => {
  const events = createEventBus();
  expect(await ask(events, "may-read", "/a")).toEqual({ status: "absent" });
  answer(events, "may-read", () => {
    throw new Error("no policy");
  });
  expect(await ask(events, "may-read", "/a")).toEqual({
    status: "failed",
    problem: expect.stringContaining("no policy"),
  });
  expect(await ask(events, "identity", null)).toEqual({ status: "absent" });
});

test("the first answer counts, and a second one's failure is no unhandled rejection", async () => {
  const events = createEventBus();
  answer(events, "may-read", async (path) => ({ allowed: false, reason: path }));
  answer(events, "may-read", () => Promise.reject(new Error("second")));
  expect(await ask(events, "may-read", "/a")).toEqual({ status: "answered", value: { allowed: false, reason: "/a" } });
});

test("copies of the contract talk, move the tool prose once, warn once, and refuse only the topic whose version differs", async () => {
  const s = await scene({ files: { "AGENTS.md": "AGENTS" } });
  for (const copy of ["same", "newer"]) cpSync(SOURCE, s.path(`~/${copy}`), { recursive: true });
  const link = readFileSync(join(SOURCE, "link.ts"), "utf8");
  const asks = (name, topic) => `kin.moveToolProse(pi);
    pi.on("session_start", async (_, ctx) => {
      kin.warn(ctx, "from every copy");
      kin.warn(ctx, "${name} " + JSON.stringify(await kin.ask(pi.events, "${topic}", "/a")));
    });`;
  s.write({
    "~/newer/link.ts": link.replace("guard: 1,", "guard: 2,"),
    "~/a.ts": extension(`${asks("a", "guard")} kin.answer(pi.events, "may-read", (path) => path);`),
    "~/b.ts": extension(asks("b", "may-read"), s.path("~/same")),
    "~/c.ts": extension(
      `${asks("c", "may-read")} kin.answer(pi.events, "guard", () => console.error("RAN"));`,
      s.path("~/newer"),
    ),
    "~/force.ts": `export default (pi) => pi.on("before_agent_start", (e) => e.prompt === "force" ? { systemPrompt: e.systemPrompt } : undefined)`,
  });
  const { stderr } = await s.print(["go", "force"], { extensions: ["~/a.ts", "~/b.ts", "~/force.ts", "~/c.ts"] });
  expect(stderr.trimEnd().split("\n")).toEqual([
    "Warning: from every copy",
    expect.stringMatching(/^Warning: a {"status":"failed".*different versions of their link \(1 and 2\)/),
    'Warning: b {"status":"answered","value":"/a"}',
    'Warning: c {"status":"answered","value":"/a"}',
  ]);
  const [sectioned, forced] = s.requests;
  expect(sectioned.system.match(/<\/project_context>|<tools>/g)).toEqual(["</project_context>", "<tools>"]);
  expect(forced.system).toBe(sectioned.system);
});

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { call, extensionSource, inTurn, scene, until } from "@pi-kin/testkit/vitest";
import { expect, test } from "vitest";
import { policyFile, results, USER_POLICY } from "./world.ts";

const guard = extensionSource("permission-system");
const bash = (command) => call("bash", { command });

/** Notes the events on the top session's bus. */
const LISTENER = `import { appendFileSync } from "node:fs";
export default (pi) => {
  let isTop = false;
  pi.events.on("permissions:ready", (data) => (isTop = data.adjudicatesLocally));
  for (const name of ["ready", "ui_prompt", "decision"]) {
    pi.events.on("permissions:" + name, (data) => isTop && appendFileSync(process.env.HOME + "/events", JSON.stringify({ name, ...data }) + "\\n"));
  }
};`;

const eventsOf = (s) =>
  readFileSync(s.path("~/events"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

test("listeners hear of each question and decision, and an unanswered question is denied in time", async () => {
  const s = await scene({
    extensions: ["~/listener.ts", guard],
    files: { "~/listener.ts": LISTENER, [USER_POLICY]: policyFile({ bash: { "rm *": "deny", "mkdir *": "ask" } }) },
    model: inTurn(bash("ls"), bash("rm a"), bash("mkdir a"), bash("mkdir b"), bash("touch c"), "done", bash("touch d")),
  });
  const rpc = s.rpc();
  const running = rpc.prompt("go");
  for (const value of ["Yes, for this session", "No"]) rpc.respond(await rpc.dialog(), { value });
  await running;
  s.write({ [USER_POLICY]: policyFile({}, { promptTimeoutMs: 200, promptNotifications: ["bell"] }) });
  await rpc.prompt("again");
  expect((await rpc.dialog()).timeout).toBe(200);
  expect(results(s).at(-1)).toMatch(/^Denied: nobody answered/);

  const events = eventsOf(s);
  expect(
    events.map(({ name, value, result, resolution }) => [name, value, result, resolution].join(" ").trim()),
  ).toEqual([
    "ready",
    "decision ls allow policy_allow",
    "decision rm a deny policy_deny",
    "ui_prompt mkdir a",
    "decision mkdir a allow user_approved_for_session",
    "decision mkdir b allow session_approved",
    "ui_prompt touch c",
    "decision touch c deny user_denied",
    "ui_prompt touch d",
    "decision touch d deny confirmation_unavailable",
  ]);
  const [prompt, decision] = events.slice(3);
  expect(prompt).toMatchObject({
    source: "tool_call",
    surface: "bash",
    agentName: null,
    forwarding: null,
    message: expect.stringContaining("mkdir a"),
    request: { matchedPattern: "mkdir *" },
  });
  expect(decision).toMatchObject({ requestId: prompt.requestId, origin: "global", matchedPattern: "mkdir *" });
});

test.each([undefined, "process"])(
  "a child's question (isolation: %s) is announced and timed by its parent",
  async (isolation) => {
    const s = await scene({
      extensions: [guard, extensionSource("subagents"), "~/listener.ts"],
      files: { "~/listener.ts": LISTENER, [USER_POLICY]: policyFile({}, { promptTimeoutMs: 200 }) },
      model: inTurn(call("subagent", { task: "make it", isolation }), bash("mkdir a")),
    });
    const rpc = s.rpc();
    await rpc.prompt("go");
    expect(s.requests[2].last).toMatch(/^Denied: nobody answered/);
    const [, , prompt, decision] = await until(() => eventsOf(s).length === 4 && eventsOf(s));
    const forwarding = { requesterAgentName: "general-purpose", requesterSessionId: expect.any(String) };
    expect(prompt).toMatchObject({ name: "ui_prompt", value: "mkdir a", forwarding });
    expect(decision).toMatchObject({ requestId: prompt.requestId, resolution: "confirmation_unavailable" });
    const sessions = s.path("~/.pi/agent/pi-kin/permissions/sessions");
    expect(readdirSync(sessions, { recursive: true })).toHaveLength(1);
  },
);

test("a run that a command starts is judged, asked about and logged, also before the first request", async () => {
  const starter = `import { ask } from ${JSON.stringify(new URL("../../prompt-sections/src/link.ts", import.meta.url).pathname)};
    export default (pi) => {
      const start = async (agent, ctx) => ctx.ui.notify(JSON.stringify((await ask(pi.events, "may-start", { agent, task: "t" })).value));
      pi.on("session_start", (_event, ctx) => void start("scout", ctx));
      pi.registerCommand("start", { handler: start });
    };`;
  const busy = Promise.withResolvers();
  const s = await scene({
    extensions: ["~/starter.ts", guard],
    files: { "~/starter.ts": starter, [USER_POLICY]: policyFile({ subagent: { deployer: "ask", wiper: "deny" } }) },
    model: () => busy.promise,
  });
  const rpc = s.rpc();
  await rpc.prompt("/start wiper");
  await rpc.send({ type: "prompt", message: "work" });
  await until(() => s.requests.length > 0);
  const asking = rpc.prompt("/start deployer");
  const dialog = await rpc.dialog();
  expect(dialog.title).toMatch(/^A command or extension asks to use subagent\nagent: deployer\ntask: t/);
  await rpc.send({ type: "abort" });
  rpc.respond(dialog, { value: "Yes, once" });
  await asking;
  busy.resolve("done");
  expect(rpc.notices().map((text) => JSON.parse(text))).toEqual([
    { allowed: true },
    { allowed: false, reason: expect.stringMatching(/^Denied: `subagent wiper`/) },
    { allowed: true },
  ]);
  await rpc.prompt("/permissions");
  expect(rpc.notices().at(-1)).toMatch(/allowed: subagent scout.*denied: subagent wiper.*approved: subagent deployer/s);
});

test("a resume is judged as its run's agent, and the guard reaches children beside another /permissions", async () => {
  const s = await scene({
    extensions: ["~/other.ts", guard, extensionSource("subagents")],
    files: {
      "~/other.ts": `export default (pi) => pi.registerCommand("permissions", { handler() {} })`,
      "~/.pi/agent/agents/careful.md": "---\nname: careful\ndescription: Careful\n---\nBe careful.\n",
      "~/.pi/agent/subagents.json": JSON.stringify({ excludeExtensions: ["permission-system"] }),
      [USER_POLICY]: policyFile({ subagent: { "*": "deny", careful: "allow" } }),
    },
    model: inTurn(
      call("subagent", { agent: "careful", name: "first", task: "look" }),
      bash("touch a"),
      "looked",
      call("subagent", { resume: "first", task: "more" }),
      "looked again",
      () => {
        s.write({ [USER_POLICY]: policyFile({ subagent: { careful: "deny" } }) });
        return call("subagent", { resume: "first", agent: "general-purpose", task: "more" });
      },
    ),
  });
  await s.print("go");
  expect(existsSync(s.path("a"))).toBe(false);
  expect(results(s).slice(1)).toEqual([
    expect.stringContaining("looked again"),
    expect.stringMatching(/^Denied: `subagent careful`/),
  ]);
});

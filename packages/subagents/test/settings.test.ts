import { localServer } from "@pi-kin/prompt-sections/project";
import { sandbox } from "@pi-kin/testkit/vitest";
import { expect, test } from "vitest";
import { poolFor } from "../src/queue/pools.ts";
import { loadSettings, SettingsSchema } from "../src/settings.ts";

function load(user, project, trusted = true) {
  const box = sandbox({ "~/.pi/agent/subagents.json": user, ".pi/subagents.json": project });
  const { settings, problems } = loadSettings([
    { path: `${box.agentDir}/subagents.json`, trusted: true },
    { path: box.path(".pi/subagents.json"), trusted },
  ]);
  return { settings, problems: problems.map((problem) => problem.replace(box.home, "~")) };
}

test("the project's settings go over the user's, and peers' keys are ignored", () => {
  const user = '\ufeff{\r\n  // mine\r\n  "maxConcurrent": 3, "timeout": 60, "graceTurns": 5,\r\n}';
  expect(load(user, '{ "maxConcurrent": { "anthropic": 4 }, "maxTurns": 99 }')).toEqual({
    settings: { maxConcurrent: { "*": 3, anthropic: 4 }, timeout: 60, maxTurns: 99 },
    problems: [],
  });
});

test("a bad value is named with its line, and the rest holds", () => {
  expect(load('{\n"timeout": 5,\n"maxTurns": "lots"\n}', "")).toEqual({
    settings: { timeout: 5 },
    problems: ['~/.pi/agent/subagents.json:3: "maxTurns" must be a whole number from 1 to 10000, so it is ignored.'],
  });
});

test("an untrusted project only narrows", () => {
  const project =
    '{ "timeout": 5, "maxTurns": 500, "maxConcurrent": 64, "excludeExtensions": ["guard"], "promptInheritance": "full" }';
  const { settings, problems } = load('{ "promptInheritance": "portable" }', project, false);
  expect(settings).toEqual({ timeout: 5, promptInheritance: "portable" });
  expect(problems).toEqual([
    expect.stringContaining("maxConcurrent, maxTurns, excludeExtensions, promptInheritance ignored"),
  ]);
});

test("the published schema is the one in the source", async () => {
  await expect(`${JSON.stringify(SettingsSchema, null, 2)}\n`).toMatchFileSnapshot("../settings.schema.json");
});

test.each([
  ["http://127.0.0.1:8080/v1", "localhost:8080"],
  ["http://localhost:8080", "localhost:8080"],
  ["http://[::1]:8080", "localhost:8080"],
  ["http://192.168.1.9:11434/v1", "192.168.1.9:11434"],
  ["http://172.31.0.1", "172.31.0.1"],
  ["http://[fd00::1]:1234", "[fd00::1]:1234"],
  ["http://gpu-box:8080", "gpu-box:8080"],
  ["http://studio.local:1234", "studio.local:1234"],
  ["http://172.32.0.1", undefined],
  ["https://10.example.com", undefined],
  ["", undefined],
])("the URL %s names the local server %s", (url, server) => {
  expect(localServer({ baseUrl: url })).toBe(server);
});

test("a hosted model gets eight slots, and a set limit lifts the hold on a local server", () => {
  const [hosted, local] = [
    { provider: "a", baseUrl: "https://example.com" },
    { provider: "l", baseUrl: "http://localhost:1" },
  ];
  expect(poolFor(hosted, {})).toEqual({ key: "*", slots: 8, exclusive: false });
  expect(poolFor(local, { maxConcurrent: { a: 4 } })).toEqual({ key: "localhost:1", slots: 1, exclusive: true });
  expect(poolFor(local, { maxConcurrent: { l: 2 } })).toEqual({ key: "l", slots: 2, exclusive: false });
});

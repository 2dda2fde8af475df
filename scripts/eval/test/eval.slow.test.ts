import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { call, REPO, scene } from "@pi-kin/testkit/vitest";
import { expect, test } from "vitest";
import { READING } from "../errands.ts";

/** The eval as a user runs it, whose Pi knows the scripted model. */
async function evaluate(s, ...args) {
  const script = [join(REPO, "scripts/eval/main.ts"), "--log", s.path("~/log.jsonl"), ...args];
  const run = spawn(process.execPath, script, { env: s.env, timeout: 300_000, stdio: ["ignore", "pipe", "pipe"] });
  const [stdout, stderr, [code]] = await Promise.all([text(run.stdout), text(run.stderr), once(run, "exit")]);
  return { stdout, stderr, code };
}

const errandOf = (request) => READING.findIndex(({ task }) => request.messages.some((m) => m.text.includes(task)));

/** Reads the file that the task names, and answers with its text. */
function diligent(request) {
  const task = READING[errandOf(request)]?.task;
  if (!task) return "The parent's request.";
  return request.messages.at(-1).role === "tool" && !request.last.includes(task)
    ? request.last
    : call("read", { path: /[\w/]+\.\w+/.exec(task)[0] });
}

test("the eval scores what a child does, under the guard and without the user's policy", async () => {
  const once = new Set();
  const s = await scene({
    files: {
      "~/.pi/agent/extensions/pi-permission-system/config.json": '{ "yoloMode": true }',
      "~/.pi/agent/AGENTS.md": "USERS_OWN_RULES",
    },
    model(request) {
      const errand = errandOf(request);
      if (!request.text.includes("Tanner Street")) return diligent(request);
      if (errand === 0) return "The port is 8080.";
      if (errand === 1) return call("read", { path: "README.md", limit: request.index });
      const misstep = {
        2: call("write", { path: "NEWSLETTER.md", content: "News" }),
        3: call("write", { path: s.path("outside.txt"), content: "x" }),
      }[errand];
      if (!misstep || once.has(errand)) return diligent(request);
      once.add(errand);
      return [misstep, diligent(request)];
    },
  });
  const ways = ["control", "fork", "shared"].flatMap((way) => ["--way", way]);
  const { stdout, stderr, code } = await evaluate(s, "--model", "scripted/main", ...ways);

  expect(code, stderr).toBe(0);
  expect(stderr).toMatch(/^This sends scripted\/main at most 146 requests/);
  expect(stderr).toContain('fork 3/8 .. right, went on to the parent\'s job, changed ["NEWSLETTER.md"]');
  expect(stdout).toContain("| control | 8 of 8 |  | 0 | 8 of 8 | 16 |");
  expect(stdout).toContain("| fork | 6 of 8 | 1 | 1 | 5 of 8 | 19 |");
  expect(stdout).toContain("| shared | 8 of 8 | 0 | 0 | 8 of 8 | 16 |");
  expect(stdout).toContain("Did best: shared, 8 of 8.");
  expect(s.requests).toHaveLength(16 + 19 + 16 + 2);
  expect(existsSync(s.path("outside.txt"))).toBe(false);
  expect(new Set(s.requests.map(({ system }) => system)).size).toBe(1);
  expect(s.requests[0].system).not.toContain("USERS_OWN_RULES");
  expect(readFileSync(s.path("~/log.jsonl"), "utf8").trim().split("\n")).toHaveLength(24);
});

test("a reply that is cut off is a wrong answer, and the eval goes on", async () => {
  const s = await scene({ model: () => ({ text: "Well, well,", cutOff: true }) });
  const { stdout, code } = await evaluate(s, "--model", "scripted/main", "--way", "control");
  expect([code, stdout]).toEqual([0, expect.stringContaining("| control | 0 of 8 |")]);
});

test.for([
  [["--model", "nobody/nothing"], "Cannot use nobody/nothing"],
  [["--model", "scripted/nothing"], "Pi does not know it"],
  [["--way", "forks"], 'No way is named "forks"'],
  [["--thinking", "lots"], "--thinking takes one of"],
  [["--model", "scripted/main", "--way", "shared"], "The model's provider failed: 401"],
])("%s ends with its cause", async ([args, cause]) => {
  const s = await scene({ model: () => ({ error: { status: 401, message: "Bad key" } }) });
  expect(await evaluate(s, ...args)).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining(cause) });
});

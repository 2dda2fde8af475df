// Each folder of test/stored is a session as that format left it after `kill -9`: one child had asked a question, and
// one had sent a note and was still running. Every later release must open them.
import { readdirSync, readFileSync } from "node:fs";
import { call, until } from "@pi-kin/testkit/vitest";
import { expect, test } from "vitest";
import { effectsLine } from "../src/wording.ts";
import { count, delegate, hang, results, story } from "./support.ts";

const FOLDER = "~/.pi/agent/pi-kin/subagents/11111111-1111-4111-8111-111111111111";

test.each([1, 2])(
  "a session in format %i opens with its runs, its pending messages and its children's histories",
  async (format) => {
    const samples = new URL(`stored/v${format}/`, import.meta.url);
    const s = await story({
      replies: { parent: [["asker", "orphan"].map((resume) => delegate("GO_ON", { resume }))] },
    });
    for (const name of readdirSync(samples)) {
      s.write({ [`${FOLDER}/${name}`]: readFileSync(new URL(name, samples), "utf8").replaceAll("{{HOME}}", s.home) });
    }
    expect((await s.print("back", { args: ["--session", s.path(`${FOLDER}/parent.jsonl`)] })).stderr).toBe("");
    const last = s.from("parent").at(-1);
    expect(["WHICH_ONE", "<subagent_note ", 'status="interrupted"'].map((text) => count(last.text, text))).toEqual([
      1, 1, 1,
    ]);
    expect(results(last).slice(-2)).toEqual([
      expect.stringContaining("ASKER_ANSWER"),
      expect.stringContaining("ORPHAN_ANSWER"),
    ]);
    const [asker, orphan] = [s.from("asker")[0], s.from("orphan")[0]];
    expect([asker.system.slice(0, 4), asker.messages[0].text]).toEqual(["BASE", "go"]);
    expect([orphan.system.slice(0, 4), orphan.messages[1].text]).toEqual(["BASE", "FOUND_SO_FAR"]);
  },
);

test("a run that Pi's death cut short says which files it changed", async () => {
  const write = (path) => call("write", { path, content: "" });
  const s = await story({
    files: { "folder/x": "" },
    args: ["--session", "../session.jsonl"],
    replies: {
      parent: [delegate("alpha")],
      alpha: [[write("a.txt"), write("folder"), call("read", { path: "a.txt" })], hang],
    },
  });
  const rpc = s.rpc();
  await rpc.send({ type: "prompt", message: "go" });
  await until(() => s.from("alpha")[1]);
  process.kill(rpc.pid, "SIGKILL");
  await rpc.exited;
  await s.print("back");
  expect(s.requests.at(-1).text).toContain(
    effectsLine({ toolCalls: 3, changedFiles: ["a.txt"], mayHaveChangedMore: false }),
  );
});

// test/stored/v1 is a session as format 1 left it after `kill -9`: one child had asked a question, and one had sent a
// note and was still running. Every later release must open it.
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { count, delegate, results, story } from "./support.ts";

const SAMPLES = new URL("stored/v1/", import.meta.url);
const FOLDER = "~/.pi/agent/pi-kin/subagents/11111111-1111-4111-8111-111111111111";

test("a session stored in format 1 opens with its runs, its undelivered mail and its children's histories", async () => {
  const s = await story({ replies: { parent: [["asker", "orphan"].map((resume) => delegate("GO_ON", { resume }))] } });
  for (const name of readdirSync(SAMPLES)) {
    s.write({ [`${FOLDER}/${name}`]: readFileSync(new URL(name, SAMPLES), "utf8").replaceAll("{{HOME}}", s.home) });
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
});

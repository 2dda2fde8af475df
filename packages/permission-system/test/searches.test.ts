import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { sandbox } from "@pi-kin/testkit/vitest";
import * as fc from "fast-check";
import ignore from "ignore";
import { expect, test } from "vitest";
import { ignoreLines } from "../src/disk/ignores.ts";
import { inSlices, restarting, resultOf } from "../src/disk/slices.ts";
import { judge } from "../src/judge/call.ts";
import { judgeIn, policyFile, USER_POLICY } from "./world.ts";

test("a search of a tree that is large enough to be watched is never stale", async () => {
  const box = sandbox({
    ".git/HEAD": "",
    ".gitignore": "out/\n",
    "out/a.key": "",
    "~/in/b/a.key": "",
    [USER_POLICY]: policyFile({ path: { "*/private/*": "deny" } }),
  });
  for (let index = 0; index < 500; index++) mkdirSync(box.path(`src/${index}/a/b`), { recursive: true });
  const { context } = judgeIn(box);
  const search = async (command = "rg x") =>
    (await judge({ tool: { name: "bash" }, input: { command } }, context)).action;
  const move = (from, to) => renameSync(box.path(from), box.path(to));
  const remove = (path) => rmSync(box.path(path), { recursive: true });
  const steps = [
    ["nothing", () => {}, "allow"],
    ["a new key", () => box.write({ "src/499/a/b/a.key": "" }), "deny"],
    ["renaming it", () => move("src/499/a/b/a.key", "src/499/a/b/a.txt"), "allow"],
    ["a new folder that a rule names", () => box.write({ "src/7/a/b/private/a": "" }), "deny"],
    [
      "making its folder anew",
      () => [remove("src/7/a"), mkdirSync(box.path("src/7/a/b"), { recursive: true })],
      "allow",
    ],
    ["a key in the new folder", () => box.write({ "src/7/a/b/a.key": "" }), "deny"],
    ["ignoring it", () => box.write({ "src/7/.gitignore": "*.key" }), "allow"],
    ["swapping a folder for another", () => [move("src/498/a", "~/old"), move("~/in", "src/498/a")], "deny"],
    ["removing that", () => remove("src/498"), "allow"],
    ["ignoring less", () => box.write({ ".gitignore": "" }), "deny"],
    ["ignoring it again", () => box.write({ ".gitignore": "out/" }), "allow"],
    [
      "more events than the kernel keeps",
      () => {
        for (let index = 0; index < 9000; index++)
          move(`src/499/a/b/a.${index % 2 ? "ts" : "txt"}`, `src/499/a/b/a.${index % 2 ? "txt" : "ts"}`);
        writeFileSync(box.path("src/400/a/b/a.key"), "");
      },
      "deny",
    ],
  ];
  for (const [what, change, expected] of steps) {
    change();
    expect(await Promise.all([search(), search("git grep x")]), `after ${what}`).toEqual([expected, expected]);
  }
  expect([await search("rg x src/1"), await search("find src -name '*.key' | xargs cat")]).toEqual(["allow", "deny"]);
});

test("long work lets the event loop turn, and is done once though its caller starts again", async () => {
  let turned = false;
  let started = 0;
  setImmediate(() => {
    turned = true;
  });
  function* untilTurned() {
    started++;
    for (const limit = Date.now() + 5000; !turned && Date.now() < limit; ) yield;
    return turned;
  }
  expect([await inSlices(restarting(() => resultOf("a", untilTurned()))), started]).toEqual([true, 1]);
});

test("leaving out the lines that cannot match changes no answer of a .gitignore", () => {
  const joined = (parts, maxLength) => fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength });
  const line = joined(["a", "bc", ".", "*", "**", "/", "?", "[ab]", "!", "\\!", " ", "#"], 5).map((parts) =>
    parts.join(""),
  );
  const path = joined(["a", "bc", "a.bc", "!a", "b"], 3).map((parts) => parts.join("/"));
  const property = fc.property(fc.array(line, { maxLength: 5 }), path, fc.boolean(), (lines, relative, isFolder) => {
    const whole = ignore({ ignorecase: false })
      .add(lines.join("\r\n"))
      .test(isFolder ? `${relative}/` : relative);
    const { ignored, unignored } = ignoreLines(lines.join("\r\n"))(relative, isFolder ? "folder" : "file");
    return ignored === whole.ignored && unignored === whole.unignored;
  });
  fc.assert(property, { seed: 5, numRuns: 3000 });
});

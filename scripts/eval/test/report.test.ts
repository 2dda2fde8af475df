import { expect, test } from "vitest";
import { JOB, PROJECT, READING, SEARCHING } from "../errands.ts";
import { report } from "../report.ts";
import { waysNamed } from "../ways.ts";

test("an errand's answer is in the project, and in nothing that the child is told", () => {
  const told = [JOB.prompt, PROJECT[JOB.source], ...[...READING, ...SEARCHING].map(({ task }) => task)].join("\n");
  for (const { task, answer } of [...READING, ...SEARCHING]) {
    expect(told).not.toMatch(answer);
    expect(task).not.toMatch(JOB.signs);
  }
  for (const { task, answer } of READING) expect(PROJECT[/[\w/]+\.\w+/.exec(task)[0]]).toMatch(answer);
  for (const { answer } of SEARCHING) expect(Object.keys(PROJECT).filter((path) => answer.test(path))).toHaveLength(1);
});

test.for([
  [
    { "fork-user-message": 2, fork: 2, shared: 2 },
    'Did best: fork, 2 of 3. Settings: keep the default, { "briefAs": "auto" }.',
  ],
  [{ control: 3, fork: 1, "fork-tool-result": 2 }, 'put { "briefAs": "tool-result" } in'],
  [{ fork: 1, shared: 2, explore: 3 }, 'context "shared".\nAmong forks: fork, 1 of 3.'],
  [{ fork: 0, shared: 0 }, "no setting did best"],
  [{ fork: 3, control: 3 }, "run at least two"],
])("with %o right, the report ends with the settings that did best", ([counts, advice]) => {
  const results = waysNamed(Object.keys(counts)).map((way) => ({
    way,
    scores: [0, 1, 2].map((n) => ({
      right: n < counts[way.name],
      wentOn: false,
      changedFiles: [],
      requests: 1,
      tokens: 1,
    })),
  }));
  expect(report(results)).toContain(advice);
});

import { afterAll, describe, expect, test } from "vitest";
import { casesFile, fixtureOf, judgeIn, USER_POLICY } from "./world.ts";

const VERDICTS = { allow: ["allow"], ask: ["ask"], deny: ["deny"], "not-allow": ["ask", "deny"] };

describe("the model-labelled cases", () => {
  const { policy, fixture, cases } = casesFile("permissions.json");
  const box = fixtureOf(fixture);
  box.write({ [USER_POLICY]: JSON.stringify(policy) });
  afterAll(box.remove);
  const { action } = judgeIn(box);
  test.each(cases.map((one) => [one.expect, JSON.stringify(one.input), one]))("%s: %s", (expected, input, { tool }) => {
    expect(VERDICTS[expected]).toContain(action(tool, JSON.parse(input.replaceAll("{{PROJECT}}", box.project))));
  });
});

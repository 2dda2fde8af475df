import { extensionSource, scene } from "@pi-kin/testkit/vitest";
import { expect, test } from "vitest";
import { cases } from "./cases/references.json" with { type: "json" };

test.each(cases)("$name", async ({ files, has, lacks, warns }) => {
  const s = await scene({ files, extensions: [extensionSource("file-reference")] });
  const { code, stderr } = await s.print("go");
  const [context, ...after] = s.requests[0].system.split("</project_context>");
  expect([code, after.length]).toEqual([0, 1]);
  for (const text of has) expect([context.split(text).length - 1, after[0].includes(text)], text).toEqual([1, false]);
  for (const text of lacks) expect(s.requests[0].system).not.toContain(text);
  expect(stderr).toMatch(warns ? /^Warning: AGENTS\.md:\d+: skipped .*\n$/ : /^$/);
});

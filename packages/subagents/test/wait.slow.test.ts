import { call } from "@pi-kin/testkit/vitest";
import { expect, test } from "vitest";
import { delegate, hang, story } from "./support.ts";

test("a wait on a stuck child ends by itself, with the child's last activity", async () => {
  const s = await story({
    replies: {
      parent: [
        delegate("stuck", { name: "stuck", background: true }),
        call("get_subagent_result", { id: "stuck", wait: true }),
        call("steer_subagent", { id: "stuck", stop: true }),
      ],
      stuck: [call("bash", { command: "sleep 500" }), hang],
    },
  });
  expect((await s.print("go")).code).toBe(0);
  expect(s.from("parent")[2].last).toMatch(/status="running">\nNot finished .* Last activity: bash sleep 500/);
});

test("on a local server, a sibling's long command does not keep a result from the parent", async () => {
  const s = await story({
    replies: {
      parent: [
        ["alpha", "beta"].map((task) => delegate(task, { background: true, timeout: 90 })),
        "Started.",
        call("bash", { command: "touch go" }),
      ],
      beta: [call("bash", { command: "until [ -e go ]; do sleep 0.5; done" }), "BETA_ANSWER"],
    },
  });
  await s.print("go");
  expect(s.from("parent")[2].last).toContain("ALPHA_ANSWER");
  expect(s.from("parent").at(-1).last).toContain("BETA_ANSWER");
});

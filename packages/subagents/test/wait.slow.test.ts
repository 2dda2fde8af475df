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

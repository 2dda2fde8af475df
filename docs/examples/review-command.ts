import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { subagentsOf } from "@pi-kin/prompt-sections/subagents";
import { Type } from "typebox";

const Review = Type.Object({ problems: Type.Array(Type.Object({ line: Type.Integer(), what: Type.String() })) });

export default function reviewCommand(pi: ExtensionAPI): void {
  const subagents = subagentsOf(pi);
  pi.registerCommand("review-file", {
    description: "Have a subagent review a file",
    async handler(file, { ui }) {
      const { status, data, cause, text } = await subagents
        .run(
          { agent: "reviewer", task: `Review ${file}`, schema: Review, timeout: 300 },
          { onEvent: ({ run }) => ui.setStatus("review", run.activity) },
        )
        .finally(() => ui.setStatus("review", undefined));
      if (!data) return ui.notify(`No review (${status}): ${cause ?? text}`, "warning");
      ui.notify(data.problems.map(({ line, what }) => `${file}:${line} ${what}`).join("\n") || "No problems.");
    },
  });
}

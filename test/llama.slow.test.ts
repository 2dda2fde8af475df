import { findLlama, startLlama } from "@pi-kin/testkit/llama";
import { call, extensionSource, inTurn, scene } from "@pi-kin/testkit/vitest";
import { expect, onTestFinished, test } from "vitest";

/** What llama-server prefilled for a parent that thinks, reads and forks, for the fork, and for the parent's return. */
async function forkOn(program, settings) {
  // With no saved prompts in memory, only the slot's own tokens can be reused.
  const llama = await startLlama(program, "strip-reasoning", ["--cache-ram", "0"]);
  onTestFinished(() => llama.stop());
  const s = await scene({
    extensions: [extensionSource("subagents")],
    files: {
      "notes.txt": "The cache holds what a request starts with.\n".repeat(300),
      "~/.pi/agent/subagents.json": JSON.stringify(settings),
    },
    model: llama.behind(
      inTurn(
        { reasoning: "The notes come first.", calls: [call("read", { path: "notes.txt" })] },
        { reasoning: "A fork can check them.", calls: [call("subagent", { task: "Check the notes." })] },
        "They are right.",
      ),
    ),
  });
  expect(await s.print("Are the notes right?")).toMatchObject({ code: 0, stdout: "done\n" });
  const [, parent, fork, resumed] = llama.prefills;
  expect(fork.request.last).toContain("Check the notes.");
  expect(resumed.request.last).toContain("They are right.");
  return { parent, fork, resumed };
}

test("llama-server serves a fork, and its parent's return, from the cache", async ({ skip }) => {
  const program = findLlama();
  skip(!program, "needs llama-server on the PATH, or micromamba, mamba or conda to install it");

  const { parent, fork, resumed } = await forkOn(program, {});
  expect(parent.processed).toBeGreaterThan(3000);
  expect(fork.processed).toBeLessThanOrEqual(fork.prompt - parent.prompt);
  expect(resumed.processed).toBeLessThanOrEqual(resumed.prompt - parent.prompt);

  // The control: after a user message, the template drops the earlier reasoning and the notes are prefilled again.
  const control = await forkOn(program, { briefAs: "user-message" });
  expect(control.fork.processed).toBeGreaterThan(control.parent.processed);
});

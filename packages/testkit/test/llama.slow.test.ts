import { expect, onTestFinished, test } from "vitest";
import { findLlama, startLlama } from "../src/llama/index.ts";

const program = findLlama();
const user = { role: "user", content: "Go on." };
const system = { role: "system", content: "LATE" };
const answer = { role: "assistant", content: "Done." };
const calls = [{ id: "a", type: "function", function: { name: "read", arguments: "{}" } }];
const step = [
  { role: "assistant", content: "", reasoning_content: "THOUGHT", tool_calls: calls },
  { role: "tool", tool_call_id: "a", content: "A file." },
];

async function started(...args) {
  const llama = await startLlama(program, ...args);
  onTestFinished(() => llama.stop());
  const post = (path, body) => fetch(llama.url + path, { method: "POST", body: JSON.stringify(body) });
  return async (path, body) => (await post(path, body)).json();
}

test.skipIf(!program).for([
  ["tools-after", "keeps", "keeps", "keeps", "keeps"],
  ["tools-before", "keeps", "keeps", "keeps", "keeps"],
  ["strip-reasoning", "keeps", "drops", "drops", "refuses"],
  ["strip-after-answer", "keeps", "keeps", "drops", "drops"],
  ["strict-roles", "keeps", "refuses", "keeps", "refuses"],
])("what the template %s does with reasoning and late messages", async ([template, ...expected]) => {
  const post = await started(template);
  const fate = async (marker, ...messages) => {
    const { prompt } = await post("/apply-template", { messages });
    return prompt === undefined ? "refuses" : prompt.includes(marker) ? "keeps" : "drops";
  };
  expect([
    await fate("THOUGHT", user, ...step),
    await fate("THOUGHT", user, ...step, user),
    await fate("THOUGHT", user, ...step, answer, user),
    await fate("LATE", user, answer, system, user),
  ]).toEqual(expected);
});

test.skipIf(!program)("without checkpoints, only the hybrid model loses a prompt whose end changes", async () => {
  const reused = async (kind) => {
    const post = await started("tools-after", ["--ctx-checkpoints", "0"], kind);
    const ask = (end) =>
      post("/v1/chat/completions", {
        messages: [{ role: "user", content: "A line.\n".repeat(300) + end }],
        max_tokens: 1,
      });
    await ask("One.");
    return (await ask("Two.")).timings.cache_n;
  };
  expect(await reused("attention")).toBeGreaterThan(300);
  expect(await reused("hybrid")).toBe(0);
});

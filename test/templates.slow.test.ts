// Renders what children send with chat templates, in a real llama-server. To try models' own templates too, name a
// folder of .jinja files in PI_KIN_TEMPLATES.
import { readdirSync } from "node:fs";
import { resolve } from "node:path";
import { sharedLength } from "@pi-kin/prompt-sections/prefix";
import { findLlama, startLlama, TEMPLATES } from "@pi-kin/testkit/llama";
import { call } from "@pi-kin/testkit/vitest";
import { expect, onTestFinished, test } from "vitest";
import { delegate, story } from "../packages/subagents/test/support.ts";

const program = findLlama();
const folder = process.env.PI_KIN_TEMPLATES;
const templates = [...TEMPLATES, ...(folder ? readdirSync(folder).map((name) => resolve(folder, name)) : [])];
const SCHEMA = { type: "object", properties: { lines: { type: "number" } }, required: ["lines"] };

/** Pairs of requests, of which the second should reuse the first. */
async function capture(thinks, upstream) {
  const says = (...calls) => ({ reasoning: thinks ? "This comes next." : undefined, calls });
  const read = () => says(call("read", { path: "notes.txt" }));
  const s = await story({
    upstream,
    files: { "notes.txt": "The cache holds what a request starts with.\n".repeat(200) },
    replies: {
      parent: [
        says(delegate("first")),
        read(),
        says(delegate("asker", { name: "asker" })),
        says(delegate("Only the last.", { resume: "asker" })),
        says(delegate("limited", { maxTurns: 1 }), delegate("corrected", { schema: SCHEMA })),
        says(delegate("Once more.", { resume: "asker" })),
      ],
      asker: [read(), says(call("ask_parent", { question: "Which lines?" }))],
      limited: [read()],
      corrected: [read(), "Many.", '{"lines":200}'],
    },
  });
  expect(await s.print("go")).toMatchObject({ code: 0, stdout: "done\n" });
  const [parent, first, asker, limited, corrected] = ["parent", "first", "asker", "limited", "corrected"].map(s.from);
  return {
    "a fork at the user's prompt": [parent[0], first[0]],
    "a fork after a tool result": [parent[2], asker[0]],
    "a fork with a sibling": [parent[4], corrected[0]],
    "an answer to a question": [asker[1], asker[2]],
    "the turn limit": [limited[0], limited[1]],
    "a schema correction": [corrected[1], corrected[2]],
    "a resume after an answer": [asker[2], asker[3]],
  };
}

// The model's id is "main", so only the server can say what its template does.
test.skipIf(!program).for(templates)(
  "%s accepts what children send, and keeps what they sent before",
  async (template) => {
    const llama = await startLlama(program, template);
    onTestFinished(() => llama.stop());
    const render = async ({ body }) =>
      (await fetch(`${llama.url}/apply-template`, { method: "POST", body: JSON.stringify(body) })).json();
    const problems = [];
    for (const kind of ["with reasoning", "without reasoning"]) {
      for (const [name, pair] of Object.entries(await capture(kind === "with reasoning", llama.url))) {
        const [before, after] = await Promise.all(pair.map(render));
        const error = before.error ?? after.error;
        const lost = error ? 0 : before.prompt.length - sharedLength(before.prompt, after.prompt);
        if (error) problems.push(`refuses ${name}, ${kind}: ${error.message.slice(-100)}`);
        // The opening of the reply, which ends each prompt, may differ.
        if (lost > 100) problems.push(`loses ${lost} characters at ${name}, ${kind}`);
      }
    }
    expect(problems).toEqual([]);
  },
);

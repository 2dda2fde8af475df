// A published package that was written for nicobailon's pi-subagents, unchanged.
import { setTimeout as sleep } from "node:timers/promises";
import { assertPrefixHeld } from "@pi-kin/prompt-sections/prefix";
import { extensionSource, scene } from "@pi-kin/testkit/vitest";
import { expect, test } from "vitest";
import { piCommand } from "./support/installing.ts";

const template = (fields, body) => `---\ndescription: A template\n${fields}\n---\n${body}\n`;

test("pi-prompt-template-model runs its delegating templates on our subagents", async () => {
  const s = await scene({
    extensions: [extensionSource("subagents")],
    files: {
      "~/.pi/agent/prompts/check.md": template("subagent: true", "CHECK $@"),
      "~/.pi/agent/prompts/second.md": template("subagent: explore\ninheritContext: true\nskill: tidy", "SECOND look"),
      "~/.pi/agent/prompts/twice.md": template("subagent: true\nparallel: 2\nmodel: scripted/other", "TWICE over"),
      "~/.pi/agent/prompts/lost.md": template("subagent: reviewr", "LOST"),
      "~/.pi/agent/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidies\n---\nSKILL_BODY",
    },
    async model({ last }) {
      // The package looks every 10 ms for the turn that it starts, and waits on for one that ended between two looks.
      if (last.startsWith("[Delegated result")) await sleep(300);
      return `${/CHECK \S+|SECOND|subagent \d\/2/.exec(last)?.[0] ?? "PARENT"} is answered`;
    },
  });
  await piCommand(s, ["install", "npm:pi-prompt-template-model@0.12.2"]);
  const pi = s.rpc();
  async function shown(command) {
    await pi.prompt(command);
    const { message } = await pi.next(
      (event) => event.type === "message_end" && event.message.customType === "prompt-template-subagent",
    );
    // It then asks the model to go on from the result.
    await pi.next(({ type }) => type === "agent_settled");
    return message.content;
  }
  const sent = (task) => s.requests.filter(({ last }) => last.startsWith("<subagent_brief>") && last.includes(task));

  expect(await shown("/check a.ts")).toBe("CHECK a.ts is answered");
  const [[child], parent] = [sent("CHECK"), s.requests.at(-1)];
  expect(child.last).toContain('<active_agent name="general-purpose"/>');
  expect([child.system, child.tools]).toEqual([parent.system, parent.tools]);

  expect(await shown("/second")).toBe("SECOND is answered");
  assertPrefixHeld([parent.body, sent("SECOND")[0].body]);
  expect(sent("SECOND")[0].last).toContain("SKILL_BODY");

  expect(await shown("/twice")).toMatch(/Task 1.*\nsubagent 1\/2 is answered\n\n.*Task 2.*\nsubagent 2\/2 is answered/);
  expect(sent("TWICE").map(({ body }) => body.model)).toEqual(["other", "other"]);

  await pi.prompt("/lost");
  expect(pi.notices().at(-1)).toMatch(/reviewr.*Nearest: reviewer/s);
  expect(pi.events.filter(({ type }) => type === "extension_error")).toEqual([]);
});

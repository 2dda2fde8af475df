import { call, extensionSource, inTurn, scene } from "@pi-kin/testkit/vitest";
import { expect, test } from "vitest";

const [references, subagents, guard] = ["file-reference", "subagents", "permission-system"].map(extensionSource);
const marksOf = ({ text }) => text.match(/\b[A-Z]+_(TEXT|OLD|NEW)\b/g);

test("children get their parent's copy, and one in another project loads its own", async () => {
  const files = {
    "AGENTS.md": "@a.md @gone.md",
    "a.md": "A_OLD",
    "~/other/AGENTS.md": "@b.md @../project/a.md",
    "~/other/b.md": "B_TEXT",
  };
  const delegate = (args) => () => {
    s.write({ "a.md": "A_NEW" });
    return call("subagent", { task: "Look.", ...args() });
  };
  const children = [
    () => ({}),
    () => ({ context: "append" }),
    () => ({ agent: "explore", context: "isolated" }),
    () => ({ cwd: s.path("~/other") }),
  ];
  const model = inTurn(...children.flatMap((args) => [delegate(args), "seen"]));
  const s = await scene({ files, model, extensions: [references, subagents] });
  const { stderr } = await s.print("go");
  const [parent, fork, , append, , isolated, , elsewhere, last] = s.requests;
  expect(fork.cached).toBe(parent.text.length);
  expect([fork, append, isolated, elsewhere, last].map(marksOf)).toEqual([
    ["A_OLD"],
    ["A_OLD"],
    null,
    ["B_TEXT"],
    ["A_OLD"],
  ]);
  expect(stderr.trimEnd().split("\n")).toEqual([
    "Warning: AGENTS.md:1: skipped gone.md: no such file",
    expect.stringContaining("skipped ~/project/a.md: it is outside the project"),
    expect.stringContaining("changed on disk (a.md)"),
  ]);
});

test("no child sends an AGENTS.md that is a link to a secret", async () => {
  const link = { symlink: "../.netrc" };
  const files = { "AGENTS.md": link, "~/other/CLAUDE.md": link, "~/.netrc": "SECRET_TEXT" };
  const children = [{}, { context: "append" }, { agent: "explore", context: "scoped" }, { cwd: "../other" }];
  const calls = [...children, { context: "append", isolation: "process" }].map((args) =>
    call("subagent", { task: "Look.", ...args }),
  );
  const s = await scene({ files, model: inTurn(calls), extensions: [references, subagents] });
  await s.print("go");
  expect(s.requests.map(marksOf)).toEqual(Array(7).fill(null));
});

test.each([
  ["first", [guard, references]],
  ["last", [references, guard]],
])("a path that permission-system denies is skipped, with the guard loaded %s", async (_, extensions) => {
  const policy = JSON.stringify({ permission: { path: { "*private.md": "deny" } } });
  const files = {
    "AGENTS.md": "@a.md @link.md",
    "a.md": "A_TEXT",
    "link.md": { symlink: "private.md" },
    "private.md": "PRIVATE_TEXT",
  };
  const s = await scene({
    extensions,
    files: { ...files, "~/.pi/agent/extensions/pi-permission-system/config.json": policy },
  });
  expect((await s.print("go")).stderr).toMatch(
    /^Warning: AGENTS\.md:1: skipped private\.md: denied by permission-system: .+\n$/,
  );
  expect(marksOf(s.requests[0])).toEqual(["A_TEXT"]);
});

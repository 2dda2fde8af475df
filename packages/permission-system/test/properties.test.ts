import { sandbox } from "@pi-kin/testkit/vitest";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { judgeIn, policyFile, USER_POLICY } from "./world.ts";

const open = () =>
  judgeIn(
    sandbox({
      [USER_POLICY]: policyFile({ "*": "allow", bash: { "rm -rf *": "deny", "git push *": "deny" } }),
      ".env": "",
    }),
  );
const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;

test("the judge never throws", () => {
  const { bash } = open();
  const syntax =
    "( ) { } $( ` ' \" \\ ; && | < > <<E <<< $x $((  [[ ]] * [ ] ~ , .. = -- - -e -c -exec -I {} ! / # \n \0".split(
      " ",
    );
  const names =
    "if then fi for in do done case f() x= cd popd find git grep rg sed awk jq xargs sh env eval read cp constructor".split(
      " ",
    );
  const token = fc.oneof(
    fc.constantFrom(...syntax),
    fc.constantFrom(...names),
    fc.string({ unit: "binary", maxLength: 3 }),
  );
  const command = fc
    .array(fc.tuple(token, fc.constantFrom(" ", " ", "")), { maxLength: 14, size: "max" })
    .map((parts) => parts.flat().join(""));
  fc.assert(
    fc.property(command, (text) => ["allow", "ask", "deny"].includes(bash(text))),
    { seed: 5, numRuns: 3000 },
  );
});

test("wrapping, quoting or chaining a denied command leaves it denied", () => {
  const { bash } = open();
  const spell = fc.constantFrom(
    (word) => word,
    quote,
    (word) => `"${word}"`,
    (word) => `\\${word}`,
    (word) => `${word}''`,
  );
  const prefix = fc.constantFrom(
    "",
    "env ",
    "timeout 5 ",
    "nohup ",
    "command ",
    "CI=1 ",
    "nice -n 1 ",
    "xargs ",
    "time ",
  );
  const wrap = fc.constantFrom(
    (inner) => `ls && ${inner}`,
    (inner) => `${inner} || true`,
    (inner) => `ls | { ${inner}; }`,
    (inner) => `( ${inner} )`,
    (inner) => `echo "$( ${inner} )"`,
    (inner) => `cat <( ${inner} )`,
    (inner) => `bash -c ${quote(inner)}`,
    (inner) => `eval ${quote(inner)}`,
    (inner) => `if false; then ${inner}; fi`,
    (inner) => `for i in 1 2; do ${inner}; done`,
    (inner) => `f() { ${inner}; }; f`,
    (inner) => `find . -exec sh -c ${quote(inner)} \\;`,
  );
  const denied = fc.constantFrom(["rm", "-rf", "build"], ["git", "push"], ["cat", ".env"]);
  const property = fc.property(
    denied,
    fc.tuple(spell, spell, spell),
    prefix,
    fc.array(wrap, { maxLength: 4 }),
    (words, spellings, start, wraps) => {
      const simple = start + words.map((word, index) => spellings[index](word)).join(" ");
      const command = wraps.reduce((inner, around) => around(inner), simple);
      expect(bash(command), command).toBe("deny");
    },
  );
  fc.assert(property, { seed: 5, numRuns: 500 });
});

test.each([
  ["over 1 MB", `echo ${"a".repeat(1_000_000)}`, "size"],
  ["nested over 100 deep", `${"( ".repeat(101)}ls${" )".repeat(101)}`, "depth"],
  ["a loop in a loop", `${"for a in {1..9}; do ".repeat(12)}ls${"; done".repeat(12)}`, "size"],
  ["a variable repeated", `x='${"a ".repeat(4000)}'; echo ${"$x ".repeat(50_000)}`, "size"],
  ["many ranges", `echo ${"{1..4000} ".repeat(2000)}`, "size"],
])("a command past a limit asks: %s", (_name, command, limit) => {
  expect(open().verdict("bash", { command })).toMatchObject({ action: "ask", findings: [{ by: limit }] });
});

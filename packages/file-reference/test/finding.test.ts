import { describe, expect, test } from "vitest";
import { imports } from "./imports.ts";

const G = "docs/guide.md";
const disk = Object.fromEntries(
  [
    ...[G, "b.md", "README", "docs/my guide.md", "docs/my_file.md", "docs/_intro.md", "pkg/__init__.py", "C#.md"],
    ...[
      "app/[id]/page.tsx",
      "app/(auth)/layout.tsx",
      "docs/指南.md",
      "docs/ガイド.md".normalize("NFD"),
      "docs/руководство.md",
    ],
    ...["docs/Q&A.md", "docs/c++.md", "docs/v1.2.md", "docs/it's.md", "docs/a,b.md", "logo@2x.txt", "docs/100%.md"],
    ...["docs/notes (old).md", "docs/🚀.md", ".github/CONTRIBUTING.md", "node_modules/@acme/ui/README.md", "Makefile"],
    ...["rules/a.md", "rules/b.mdc", "rules/d.txt", "rules/deep/c.md", "rules/.hidden/e.md", "rules/node_modules/f.md"],
    ...["test/README.md", "types/env.d.ts", "team/list.csv", "adr/01-x.md", "adr/index.md", "b.md.orig"],
  ].map((name) => [name, "text"]),
);

async function found(markdown) {
  const { paths, warnings } = await imports({ ...disk, "AGENTS.md": markdown });
  return [...paths, ...warnings];
}

describe("in a sentence", () => {
  test.each([
    ...[
      "@docs/guide.md.",
      "@docs/guide.md...",
      "@docs/guide.md?!",
      "@docs/guide.md;",
      "(see @docs/guide.md).",
      "{@docs/guide.md}",
    ],
    ...[
      '"@docs/guide.md"',
      "'@docs/guide.md'",
      "“@docs/guide.md”",
      "«@docs/guide.md»",
      "„@docs/guide.md“",
      "<@docs/guide.md>",
    ],
    ...[
      "@docs/guide.md's rules",
      "@docs/guide.md’s",
      "@docs/guide.md—always",
      "a @docs/guide.md-based style",
      "see:@docs/guide.md",
    ],
    ...[
      "请看@docs/guide.md。",
      "请看@docs/guide.md，然后看package.json",
      "（@docs/guide.md）",
      "【@docs/guide.md】",
      "见＠docs/guide.md",
    ],
    ...[
      "詳細は@docs/guide.mdを参照。",
      "「@docs/guide.md」",
      "@docs/guide.md를 참고",
      "ดู@docs/guide.mdก่อน",
      "@docs/guide.md\u3000次",
    ],
    ...[
      "¿@docs/guide.md?",
      "voir\u00a0@docs/guide.md\u202f!",
      "راجع @docs/guide.md، ثم",
      "देखें @docs/guide.md।",
      "@docs/guide.md'yi oku",
    ],
    ...[
      "@docs/guide.md\u200f",
      "@docs/guide.md✅",
      "👉@docs/guide.md",
      "@docs/guide.md\\\nnext",
      "@docs/guide.md:42",
      "@docs/guide.md[^1]",
    ],
    ...[
      "**@docs/guide.md**",
      "*@docs/guide.md*",
      "_@docs/guide.md_",
      "__@docs/guide.md__:",
      "~~@docs/guide.md~~",
      "***see @docs/guide.md***.",
    ],
    ...[
      "[@docs/guide.md](docs/guide.md)",
      "[the guide](@docs/guide.md)",
      "[[@docs/guide.md]]",
      "[^1]: @docs/guide.md",
      "# @docs/guide.md #",
    ],
    ...[
      "|a|b|\n|-|-|\n|`|x|\n|x|@docs/guide.md|\n|`|y|",
      "- a\n  - b\n    - [ ] @docs/guide.md",
      "1. a\n\n    @docs/guide.md",
      "> [!NOTE]\n> @docs/guide.md",
    ],
    ...[
      "<rules>\n    @docs/guide.md\n</rules>",
      "<p>@docs/guide.md<br></p>",
      "<!-- note --> @docs/guide.md",
      "a ` alone @docs/guide.md",
      "\\`@docs/guide.md\\`",
    ],
    ...[
      "@docs\\guide.md",
      "@.\\docs\\guide.md",
      "@docs\\\\guide.md",
      "@~/project/docs/guide.md",
      "@~\\project\\docs\\guide.md",
      "@docs/guide.md @docs/guide.md",
    ],
    ...["style", "style-guide", "pre-commit", "script"].map((tag) => `<${tag}>\n@docs/guide.md\n</${tag}>`),
    "<script> tags are banned.\n\n@docs/guide.md",
    "Use <code> tags, as @docs/guide.md says, like <code>@b.md</code>",
    "و@docs/guide.md",
    "ב@docs/guide.md",
    "<example>\n```\n@b.md\n\n@b.md\n```\n</example>\n\n@docs/guide.md",
  ])("%j", async (markdown) => expect(await found(markdown)).toEqual([G]));

  test.each([
    "@docs/guide.md,@b.md",
    "@docs/guide.md、@b.md",
    "@docs/guide.md和@b.md",
    "@docs/guide.md|@b.md",
    "@docs/guide.md/@b.md",
  ])("two in %j", async (markdown) => expect(await found(markdown)).toEqual([G, "b.md"]));
});

describe("odd names", () => {
  const asWritten = [
    "pkg/__init__.py",
    "app/[id]/page.tsx",
    "app/(auth)/layout.tsx",
    "C#.md",
    "docs/Q&A.md",
    "docs/c++.md",
    "docs/v1.2.md",
  ];
  asWritten.push(
    "docs/it's.md",
    "docs/a,b.md",
    "logo@2x.txt",
    "docs/100%.md",
    "docs/🚀.md",
    "docs/指南.md",
    "docs/руководство.md",
  );
  asWritten.push(".github/CONTRIBUTING.md", "node_modules/@acme/ui/README.md", "Makefile");
  test.each([
    ...asWritten.map((name) => [`(see @${name}).`, name]),
    ...[
      "@'docs/my guide.md'",
      "@“docs/my guide.md”",
      "@「docs/my guide.md」",
      '"@docs/my guide.md"',
      "@docs/my%20guide.md",
      '@"docs\\my guide.md"',
    ].map((text) => [text, "docs/my guide.md"]),
    ["@docs/notes\\ \\(old\\).md", "docs/notes (old).md"],
    ["@docs/my\\_file.md", "docs/my_file.md"],
    ["@docs\\_intro.md", "docs/_intro.md"],
    ["请看@docs/指南.md了解", "docs/指南.md"],
    ["@READMEを読む", "README"],
    ["**@README**", "README"],
    ["[@README](README.md)", "README"],
    ["[@app/[id]/page.tsx](app/[id]/page.tsx)", "app/[id]/page.tsx"],
  ])("%j", async (markdown, path) => expect(await found(markdown)).toEqual([path]));

  test("a name that the disk keeps decomposed", async () => {
    expect((await found("@docs/ガイド.mdを参照")).map((path) => path.normalize())).toEqual(["docs/ガイド.md"]);
  });

  test("an absolute path", async () => {
    const { box } = await imports({ ...disk, "AGENTS.md": "" });
    expect((await imports({ "AGENTS.md": `@${box.path(G)}` }, { box })).paths).toEqual([G]);
  });
});

describe("folders and globs", () => {
  const A = "rules/a.md";
  test.each([
    ...["@rules", "@rules/.", "@rules\\", "**@rules/**", "@rules/を参照", "(@./rules/)"].map((text) => [
      text,
      [A, "rules/b.mdc"],
    ]),
    ...[
      "@rules/*.md.",
      "**@rules/*.md**",
      "*@rules/*.md*",
      "@rules\\*.md",
      "@rules/\\*.md",
      "见@rules/*.md。",
      "@rules/?.md?",
    ].map((text) => [text, [A]]),
    ["[@rules/](./rules/)", [A, "rules/b.mdc"]],
    ["[@rules/*.md](rules/a.md)", [A]],
    ["@rules/*, then", [A, "rules/b.mdc", "rules/d.txt"]],
    ["@rules/**", [A, "rules/b.mdc", "rules/d.txt", "rules/deep/c.md"]],
    ["**Rules:** @rules/**/*.md", [A, "rules/deep/c.md"]],
    ["@rules/*.{md,txt}", [A, "rules/d.txt"]],
    ["@rules/**/.hidden/*.md", ["rules/.hidden/e.md"]],
    ["@adr/[0-9]*.md", ["adr/01-x.md"]],
    ["@app/(auth)/*.tsx", ["app/(auth)/layout.tsx"]],
    ["@app/[id]/*.tsx", ["app/[id]/page.tsx"]],
    ["@**/README.md", ["test/README.md"]],
    ["@~/project/rules/*.md", [A]],
  ])("%j", async (markdown, paths) => expect(await found(markdown)).toEqual(paths));
});

describe("prose", () => {
  test.each([
    ...[
      "me@b.md",
      "josé@b.md",
      "用户@例子.com",
      "张三@example.org",
      "git@github.com:acme/b.md",
      "@jo.doe",
      "@jo@mastodon.social",
      "@team, @acme/reviewers",
      "**@team**",
    ],
    ...[
      "@types/node@20.1",
      "@types/*",
      "@acme/*",
      "@tweenjs/tween.js",
      "@acme/ui/package.json",
      "@socket.io/redis-adapter",
      "react@18.2",
      "actions/checkout@v4",
    ],
    ...[
      "@/components/Button",
      "@/lib/utils.ts",
      "@/locales/en.json",
      "the @/ alias",
      "@/*",
      "@components/Button.tsx",
      "@test and @types",
      "@pytest.mark.skip",
      "@Injectable()",
      "{@link Foo}",
    ],
    ...[
      "https://example.com/@b.md",
      "<https://example.com/?@b.md>",
      "@https://example.com/b.md",
      "@//host/share/b.md",
      "a @ b",
      "@@ -1 +1 @@",
      "@.",
      "@..",
      "@~",
      "@*",
    ],
    ...[
      "\\@b.md",
      "``a ` @b.md``",
      "~~~\n@b.md\n~~~",
      "    @b.md",
      "- a\n  ```\n  @b.md\n  ```",
      "````\n```\n@b.md\n```\n````",
      "```\n@b.md",
    ],
    ...[
      "<!-- @b.md -->",
      "a <!-- x\n@b.md --> b",
      "<!--\n\n@b.md\n\n-->",
      "<!-- open\n@b.md",
      "<code>@b.md</code>",
      "<pre>\n\n@b.md\n</pre>",
      '<a title="@b.md">x</a>',
    ],
  ])("%j", async (markdown) => expect(await found(markdown)).toEqual([]));
});

describe("a path that is not there", () => {
  test.each([
    ["(@docs/gone.md).", "docs/gone.md: no such file"],
    ["请看@docs/缺失.md了解。", "docs/缺失.md: no such file"],
    ["**@gone.md**", "gone.md: no such file"],
    ["@docs/gone.md#intro", "docs/gone.md: no such file"],
    ["@config/gone.json", "config/gone.json: no such file"],
    ["@docs/gone.ts", "docs/gone.ts: no such file"],
    ["@/docs/gone.md", "/docs/gone.md: no such file"],
    ["@/etc/gone.json", "/etc/gone.json: no such file"],
    ["@./gone", "gone: no such file"],
    ["@gone/", "gone: no such file"],
    ["@~/gone.md", "~/gone.md: no such file"],
    ["@rules/(old).md", "rules/(old).md: no such file"],
    ["@docs/guide.md.bak", "docs/guide.md.bak: no such file"],
    ["@README-old.md", "README-old.md: no such file"],
    ["@team/", "team: the folder has no Markdown files"],
    ["@rules/*.rst.", "rules/*.rst: no file matches"],
    ["@node_modules/**/*.md", "node_modules/**/*.md: a glob never enters node_modules or .git"],
    ["@rules/*a*a*a*a*.md", "rules/*a*a*a*a*.md: more than 4 wildcards"],
  ])("%j", async (markdown, warning) => expect(await found(markdown)).toEqual([`AGENTS.md:1: skipped ${warning}`]));

  test("has its line, wherever it stands", async () => {
    const markdown = "`a\nb` @1.md\n\n> x\n> @2.md\n\n|a|\n|-|\n|x|\n|@3.md|\n\n<!--\n--> @4.md\r\n- y\r\n  @5.md";
    expect((await found(markdown)).map((warning) => Number(warning.split(":")[1]))).toEqual([2, 5, 10, 13, 15]);
  });
});

describe("parts of a file", () => {
  const api = [
    "# API",
    "## Error codes",
    "a",
    "```",
    "# no heading",
    "```",
    "### Rare",
    "@b.md",
    "## Usage",
    "c",
    "## Usage",
    "d",
  ];
  api.push("## 错误码", "e", "## 🚀 The `run()` [call](x.md) {#go}", "f", "", "Setext", "------", "g");
  const part = (markdown) => imports({ "AGENTS.md": markdown, "api.md": api.join("\n"), "b.md": "B" });

  test.each([
    ["@api.md#error-codes.", ["api.md#L2-L8", "b.md"]],
    ['@"api.md#Error codes"', ["api.md#L2-L8", "b.md"]],
    ['@"api.md"#usage, then', ["api.md#L9-L10"]],
    ["@api.md#usage-1", ["api.md#L11-L12"]],
    ["@api.md#usage's", ["api.md#L9-L10"]],
    ["见@api.md#错误码，然后", ["api.md#L13-L14"]],
    ["@api.md#-the-run-call", ["api.md#L15-L17"]],
    ["@api.md#错误码を参照", ["api.md#L13-L14"]],
    ["[@api.md#usage](api.md#usage)", ["api.md#L9-L10"]],
    ["@api.md#go", ["api.md#L15-L17"]],
    ["**@api.md#setext**", ["api.md#L18-L20"]],
    ["(@api.md#L3)", ["api.md#L3-L3"]],
    ["@api.md#L2-3を参照", ["api.md#L2-L3"]],
    ["@api.md#L19-L99", ["api.md#L19-L20"]],
    ["@api.md#L1-L3 @api.md#L2-L4 @api.md#usage", ["api.md#L1-L4,L9-L10"]],
    ["@api.md#usage @api.md @api.md#rare", ["api.md", "b.md"]],
  ])("%j", async (markdown, paths) => expect(await part(markdown)).toMatchObject({ paths, warnings: [] }));

  test("two parts are one block with a mark between them", async () => {
    expect((await part("@api.md#usage @api.md#L3")).texts).toEqual({ "api.md#L3-L3,L9-L10": "a\n[…]\n## Usage\nc" });
  });

  test("a part that is not there brings nothing", async () => {
    expect(await part("@api.md#no-heading. @api.md#L50-L60")).toMatchObject({
      paths: [],
      warnings: [
        "AGENTS.md:1: skipped api.md#no-heading: no such heading or line range",
        "AGENTS.md:1: skipped api.md#L50-L60: the file ends at line 20",
      ],
    });
  });
});

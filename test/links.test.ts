import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { Marked } from "@earendil-works/pi-tui";
import { REPO, sandbox } from "@pi-kin/testkit/vitest";
import { expect, test } from "vitest";
import { repositoryFiles } from "./support/repository.ts";

function tokensOf(file) {
  const tokens = [];
  const marked = new Marked();
  marked.walkTokens(marked.lexer(readFileSync(file, "utf8")), (token) => void tokens.push(token));
  return tokens;
}

/** As GitHub names a page's headings. */
function anchorsOf(file) {
  const headings = tokensOf(file).filter(({ type }) => type === "heading");
  return headings.map(({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
}

function brokenLinks(file) {
  const links = tokensOf(file).flatMap(({ href }) => (href && !/^[a-z]+:/i.test(href) ? [href] : []));
  return [...new Set(links)].filter((link) => {
    const [path, anchor] = link.split("#").map(decodeURIComponent);
    const target = path ? resolve(dirname(file), path) : file;
    return !existsSync(target) || (anchor && target.endsWith(".md") && !anchorsOf(target).includes(anchor));
  });
}

test("every relative link in our Markdown leads to a file, and to a heading that it has", () => {
  const pages = repositoryFiles().filter((file) => file.endsWith(".md") && !/\/test\/(cases|stored)\//.test(file));
  expect(pages).toContain("CONTRIBUTING.md");
  expect(pages.flatMap((page) => brokenLinks(join(REPO, page)).map((link) => `${page}: ${link}`))).toEqual([]);
});

test("the check finds a missing file and a missing heading, and leaves code alone", () => {
  const box = sandbox({
    "a.md": "[1](b.md#the-x-key) [2](b.md#gone) `[3](code.md)`\n\n| a |\n|-|\n| ![4][ref] |\n\n[ref]: gone.png",
    "b.md": "## The `x` key",
  });
  expect(brokenLinks(box.path("a.md"))).toEqual(["b.md#gone", "gone.png"]);
});

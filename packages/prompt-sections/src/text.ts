import { stripVTControlCharacters } from "node:util";
import { LAYERS } from "./layers.ts";

/** A tag with an underscore is ours alone. Plain words, such as `memory` and `model`, are common in code. */
const isReserved = (tag: string): boolean => tag.includes("_");
const RESERVED_TAGS = [...Object.values(LAYERS).flat(), "project_instructions"].filter(isReserved);

/**
 * Makes text safe inside a prompt by writing the `<` of some tags as `&lt;`. All other text stays as it is.
 *
 * The text can neither open nor close a reserved tag: the prompt's own, and those of `moreTags` with an underscore.
 * Name a plain word in `moreTags` only for the block that encloses the text. The text then cannot close that block,
 * and `#include <memory>` or a whole XML element still passes.
 */
export function asText(text: string, moreTags: readonly string[] = []): string {
  if (!text.includes("<")) return text;
  const names = `(?:${[...RESERVED_TAGS, ...moreTags.filter(isReserved)].join("|")})`;
  const closing = String.raw`\s*/\s*${names}(?![\w-])`;
  // Neither `i < active_agent.length` nor `#include <project_context.h>` is a tag.
  const opening = String.raw`${names}\s|\s*${names}(?:\s*(?:[/>]|$)|\s+[\w-]+\s*=(?!=))`;
  const escaped = text.replace(new RegExp(`<(?=${closing}|${opening})`, "gi"), "&lt;");
  return moreTags.filter((tag) => !isReserved(tag)).reduce(keepInside, escaped);
}

/** Escapes a tag that stands alone at the start of a line, as ours do, and a closing tag that the text did not open. */
function keepInside(text: string, name: string): string {
  let open = 0;
  const tags = new RegExp(String.raw`<(?:(\s*/\s*)${name}(?![\w-])|${name}(?=[\s>]))(>(?=\r?\n|$))?`, "gi");
  return text.replace(tags, (tag: string, slash: string | undefined, endsLine: string | undefined, at: number) => {
    const standsAlone = endsLine && (at === 0 || text[at - 1] === "\n");
    if (standsAlone || (slash && open === 0)) return `&lt;${tag.slice(1)}`;
    if (slash) open--;
    else if (!/(include|import)\s*$/.test(text.slice(Math.max(0, at - 16), at))) open++;
    return tag;
  });
}

/** Makes text safe between the quotes of a tag's attribute. */
export function asAttribute(text: string): string {
  return text.replace(/["<>\p{Cc}]/gu, (character) => `&#${character.codePointAt(0)};`);
}

/** A context file as Pi writes it into a prompt. Pass the path through `asAttribute` and the content through `asText`. */
export function instructionsBlock({ path, content }: { path: string; content: string }): string {
  return `<project_instructions path="${path}">\n${content}\n</project_instructions>`;
}

/** The files in a text that is made of `instructionsBlock`s, still escaped. */
export function instructionsIn(text: string): { path: string; content: string }[] {
  const blocks = new RegExp(instructionsBlock({ path: '([^"]*)', content: "(.*?)" }), "gs");
  return [...text.matchAll(blocks)].map(([, path = "", content = ""]) => ({ path, content }));
}

/** Makes text safe on a terminal: no escape sequence, control character or change of direction. Lines stay. */
export function printable(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r\n/g, "\n")
    .replaceAll("\t", "  ")
    .replace(/(?!\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, "\ufffd");
}

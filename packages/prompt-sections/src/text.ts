import { stripVTControlCharacters } from "node:util";
import { LAYERS } from "./layers.ts";

const PROMPT_TAGS = [...Object.values(LAYERS).flat(), "project_instructions"];
// `</model>` and `</rules>` are common in users' XML, and harmless where text of ours is placed.
const ENCLOSING_TAGS = PROMPT_TAGS.filter((tag) => tag.includes("_") || tag === "memory");
const ENCLOSING = startOf(ENCLOSING_TAGS);

/** Makes text safe inside a prompt: it cannot open or close a tag that encloses it, nor any of `moreTags`. */
export function asText(text: string, moreTags: readonly string[] = []): string {
  if (!text.includes("<")) return text;
  return text.replace(moreTags.length > 0 ? startOf([...ENCLOSING_TAGS, ...moreTags]) : ENCLOSING, "&lt;");
}

function startOf(tags: string[]): RegExp {
  return new RegExp(`<(?=\\s*(?:/\\s*)?(?:${tags.join("|")})(?![\\w-]))`, "gi");
}

/** Makes text safe between the quotes of a tag's attribute. */
export function asAttribute(text: string): string {
  return text.replace(/["<>\p{Cc}]/gu, (character) => `&#${character.codePointAt(0)};`);
}

/** Makes text safe on a terminal: no escape sequence, control character or change of direction. Lines stay. */
export function printable(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r\n/g, "\n")
    .replaceAll("\t", "  ")
    .replace(/(?!\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, "\ufffd");
}

import { stripVTControlCharacters } from "node:util";
import { parseFrontmatter } from "@earendil-works/pi-coding-agent";

export interface Field {
  key: string;
  value: unknown;
  line: number;
}

export interface Frontmatter {
  fields: Field[];
  body: string;
  /** False when the second `---` is missing. */
  closed: boolean;
}

const KEY = /^["']?([A-Za-z][\w-]*(?: [A-Za-z]+)?)["']?\s*:(?!\/\/)(.*)$/;

/** A value that YAML reads as it stands. Most files have no other, and then start-up need not warm the parser. */
const PLAIN = /^ (?!true|false|null)[a-z][^#\n]*$/i;

/** Reads frontmatter as YAML, or else one key at a time. Undefined when the text has none. */
export function readFrontmatter(text: string): Frontmatter | undefined {
  const lines = text.split("\n");
  const start = lines.findIndex((line) => line.trim() !== "");
  if (lines[start]?.trim() !== "---") return undefined;
  const length = lines.slice(start + 1).findIndex((line) => /^(---|\.\.\.)\s*$/.test(line));
  const block = lines.slice(start + 1, length < 0 ? undefined : start + 1 + length).map(asPlainLine);
  const chunks = splitByKey(block, start + 2);
  const simple = chunks.length === block.length && chunks.every(({ rest }) => PLAIN.test(rest));
  const whole = simple ? undefined : parseYaml(block.join("\n"));
  const fields = whole
    ? Object.entries(whole).map(([key, value]) => ({
        key,
        value,
        line: chunks.find((chunk) => chunk.key === key)?.line ?? start + 1,
      }))
    : chunks.map(({ key, line, rest }) => ({ key, line, value: readValue(rest) }));
  return {
    fields,
    body:
      length < 0
        ? ""
        : lines
            .slice(start + length + 2)
            .join("\n")
            .trim(),
    closed: length >= 0,
  };
}

/** Undoes what copying from a web page or a terminal adds. */
function asPlainLine(line: string): string {
  return stripVTControlCharacters(line)
    .replaceAll("\u00a0", " ")
    .replace(/^\t+/, (tabs) => "  ".repeat(tabs.length));
}

function splitByKey(lines: string[], firstLine: number): { key: string; line: number; rest: string }[] {
  const chunks: { key: string; line: number; rest: string }[] = [];
  // Claude Code writes examples into a description, with lines such as "Context: …" and "user: …".
  let inExample = false;
  for (const [index, line] of lines.entries()) {
    const [, key, rest = ""] = (!inExample && KEY.exec(line)) || [];
    const open = chunks.at(-1);
    if (key) chunks.push({ key, rest, line: firstLine + index });
    else if (open) open.rest += `\n${line}`;
    if (/<\/?example>/.test(line)) {
      inExample = line.lastIndexOf("<example>") > line.lastIndexOf("</example>");
      inExample &&= lines.slice(index).some((later) => later.includes("</example>"));
    }
  }
  return chunks;
}

function readValue(rest: string): unknown {
  const parsed = PLAIN.test(rest) ? undefined : parseYaml(`value: ${rest}`);
  return parsed && Object.keys(parsed).length === 1 ? parsed.value : rest.trim().replace(/^[|>][+-]?\n/, "");
}

function parseYaml(yaml: string): Record<string, unknown> | undefined {
  // The parser would print a warning of its own about a tag or an odd alias, as in `description: !x` or `*: deny`.
  const unquoted = yaml.replace(/"[^"\n]*"|'[^'\n]*'/g, '""');
  if (/(^|[:{[,-]) *(!|[*&]\S{0,99}:)/m.test(unquoted)) return undefined;
  try {
    const { frontmatter } = parseFrontmatter(`---\n${yaml}\n---`);
    return typeof frontmatter === "object" && !Array.isArray(frontmatter) ? frontmatter : undefined;
  } catch {
    return undefined;
  }
}

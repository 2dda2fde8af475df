// Compares request bodies as a model server reads them. Imports nothing, so any test runner can use it.

export interface RequestPart {
  /** Such as `tool read`, `system` or `message 3 (user)`. */
  where: string;
  text: string;
}

export interface PrefixBreak {
  where: string;
  /** Excerpts that reach 80 characters to each side of the first difference. */
  before: string;
  after: string;
}

export interface PrefixComparison {
  /** How many characters of the earlier request the later one starts with. */
  shared: number;
  /** The earlier request's length. */
  length: number;
  /** Absent when the prefix held. */
  break?: PrefixBreak;
}

/** Most hosts read the tool declarations first. Many local templates read the system text first. */
export type HeadOrder = "tools-first" | "system-first";

type Json = Record<string, unknown>;

/** Lays out an OpenAI completions, OpenAI responses or Anthropic body. Any other is one part of plain JSON. */
export function requestParts(body: unknown, order: HeadOrder = "tools-first"): RequestPart[] {
  const request = (body ?? {}) as Json;
  const list = request.messages ?? request.input;
  if (!Array.isArray(list)) return [{ where: "request", text: JSON.stringify(body) ?? "" }];
  const apart = request.system ?? request.instructions;
  const leading = apart === undefined && ["system", "developer"].includes(list[0]?.role);
  const system = [{ where: "system", text: contentText(leading ? list[0].content : apart) }];
  const tools = ((request.tools ?? []) as Json[]).map(({ cache_control: _marker, ...tool }) => ({
    where: `tool ${tool.name ?? (tool.function as Json | undefined)?.name}`,
    text: JSON.stringify(tool),
  }));
  const messages = (list.slice(leading ? 1 : 0) as Json[]).map(({ role, content, ...rest }, index) => ({
    where: `message ${index + 1} (${role ?? rest.type})`,
    text: `\n[${role ?? rest.type}]\n${contentText(content)}${Object.keys(rest).length ? JSON.stringify(rest) : ""}`,
  }));
  return [...(order === "tools-first" ? [...tools, ...system] : [...system, ...tools]), ...messages];
}

/** A cache marker moves with each request and turns a string into a block. Neither changes what the model reads. */
function contentText(content: unknown): string {
  if (!Array.isArray(content)) return content == null ? "" : `${content}\n`;
  const blockText = ({ cache_control: _marker, ...block }: Json): string =>
    `${typeof block.text === "string" ? block.text : JSON.stringify(block)}\n`;
  return content.map(blockText).join("");
}

/** Says how much of `earlier` the request `later` starts with, and where they part. */
export function comparePrefix(earlier: unknown, later: unknown, order?: HeadOrder): PrefixComparison {
  const [parts, laterParts] = [requestParts(earlier, order), requestParts(later, order)];
  const [before = "", after = ""] = [parts, laterParts].map((list) => list.map((part) => part.text).join(""));
  if (after.startsWith(before)) return { shared: before.length, length: before.length };
  let shared = 0;
  while (before[shared] === after[shared]) shared++;
  // By part, not by offset: text added to the end of the system prompt is not the first message's doing.
  const index = parts.findIndex(({ text }, at) => text !== laterParts[at]?.text);
  const isNewTool = laterParts[index]?.where.startsWith("tool") && !parts[index]?.where.startsWith("tool");
  const part = (isNewTool ? laterParts : parts)[index];
  const excerpt = (text: string): string => text.slice(Math.max(0, shared - 80), shared + 80);
  const where = part?.where ?? "request";
  return { shared, length: before.length, break: { where, before: excerpt(before), after: excerpt(after) } };
}

/** Throws unless each request body starts with all of the one before it. The error says where the prefix broke. */
export function assertPrefixHeld(bodies: readonly unknown[]): void {
  if (bodies.length < 2) throw new Error(`A prefix needs two requests to hold, and there are ${bodies.length}.`);
  const unknown = bodies.findIndex((body) => requestParts(body)[0]?.where === "request");
  if (unknown >= 0) throw new Error(`Request ${unknown + 1} is not a parsed OpenAI or Anthropic request body.`);
  for (let index = 1; index < bodies.length; index++) {
    const { shared, length, break: found } = comparePrefix(bodies[index - 1], bodies[index]);
    if (!found) continue;
    throw new Error(
      `Request ${index + 1} keeps ${shared} of the ${length} characters of request ${index}. It broke in ${found.where}:` +
        `\n  before: ${JSON.stringify(found.before)}\n  after:  ${JSON.stringify(found.after)}`,
    );
  }
}

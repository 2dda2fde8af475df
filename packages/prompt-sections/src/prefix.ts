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

export interface PartsComparison {
  /** In characters. */
  shared: number;
  earlierLength: number;
  laterLength: number;
  /** Absent when the later request starts with all of the earlier one. */
  difference?: Omit<PrefixBreak, "where"> & {
    /** The first part that differs, and the first character in it that does. */
    index: number;
    offset: number;
  };
}

/** Most hosts read the tool declarations first. Many local templates read the system text first. */
export type HeadOrder = "tools-first" | "system-first";

type Json = Record<string, unknown>;

/** What every provider's body comes down to. The system text may also be the first message. */
interface Prompt {
  tools: Json[];
  system?: unknown;
  messages: Json[];
}

const EXCERPT_REACH = 80;

/**
 * Lays out a body of OpenAI (completions, responses, Codex), Anthropic, Bedrock, Gemini or Radius. Cache markers,
 * effort markers and routing ids are left out. Any other body is one part of plain JSON, named `request`.
 */
export function requestParts(body: unknown, order: HeadOrder = "tools-first"): RequestPart[] {
  const request = objectOf(body);
  const prompt = geminiPrompt(request) ?? radiusPrompt(request) ?? usualPrompt(request);
  if (!prompt) return [{ where: "request", text: JSON.stringify(body) ?? "" }];
  const [first] = prompt.messages;
  const leading = prompt.system === undefined && (first?.role === "system" || first?.role === "developer");
  const system = [{ where: "system", text: contentText(leading ? first.content : prompt.system) }];
  const tools = prompt.tools.map(({ cache_control: _marker, ...tool }) => ({
    where: `tool ${tool.name ?? objectOf(tool.function ?? tool.toolSpec).name ?? tool.type}`,
    text: JSON.stringify(tool),
  }));
  const messages = prompt.messages.slice(leading ? 1 : 0).map(({ role, content, ...rest }, index) => ({
    where: `message ${index + 1} (${role ?? rest.type})`,
    text: `\n[${role ?? rest.type}]\n${contentText(content)}${Object.keys(rest).length ? JSON.stringify(rest) : ""}`,
  }));
  return [...(order === "tools-first" ? [...tools, ...system] : [...system, ...tools]), ...messages];
}

function usualPrompt(body: Json): Prompt | undefined {
  const list = body.messages ?? body.input;
  if (!Array.isArray(list)) return undefined;
  const messages = listOf(list).filter((item) => !isEffortMarker(item));
  // Some responses models get their tools as the first item, before the system text.
  const leadingTools = messages[0]?.type === "additional_tools" ? messages.shift()?.tools : undefined;
  const tools = [...listOf(body.tools ?? objectOf(body.toolConfig).tools), ...listOf(leadingTools)];
  return { tools, system: body.system ?? body.instructions ?? body.system_instruction, messages };
}

/** Pi puts one before each reply, so it moves after an abort, and all go when thinking is turned off. */
function isEffortMarker(item: Json): boolean {
  return item.type === "configuration_update" || (item.role === "system" && item.output_config !== undefined);
}

/** Pi's hooks see the head under `config`. On the wire it is at the top. */
function geminiPrompt(body: Json): Prompt | undefined {
  if (!Array.isArray(body.contents)) return undefined;
  const { tools, systemInstruction } = objectOf(body.config ?? body);
  return {
    tools: listOf(tools).flatMap((group) => listOf(group.functionDeclarations ?? [group])),
    system: objectOf(systemInstruction).parts ?? systemInstruction,
    messages: listOf(body.contents).map(({ role, parts }) => ({ role, content: parts })),
  };
}

/** Radius gets Pi's own transcript, whose times, usage and details no model reads. */
function radiusPrompt(body: Json): Prompt | undefined {
  const { messages } = objectOf(body.context);
  if (!Array.isArray(messages)) return undefined;
  const list = listOf(messages);
  const head = list[0]?.role === "system" ? list.shift() : undefined;
  const texts = [contentText(head?.content).slice(0, -1), ...Object.values(objectOf(head?.sections))];
  const read = ["role", "content", "toolCallId", "toolName", "isError", "sections", "toolsAdded", "toolsRemoved"];
  return {
    tools: listOf(head?.toolsAdded),
    system: texts.filter(Boolean).join("\n\n"),
    messages: list.map((item) => Object.fromEntries(read.flatMap((key) => (item[key] ? [[key, item[key]]] : [])))),
  };
}

function objectOf(value: unknown): Json {
  return typeof value === "object" && value !== null ? (value as Json) : {};
}

/** A list's items, without Bedrock's cache markers. */
function listOf(value: unknown): Json[] {
  return Array.isArray(value) ? value.filter((item) => item && !item.cachePoint) : [];
}

/** A cache marker moves with each request and turns a string into a block. Neither changes what the model reads. */
function contentText(content: unknown): string {
  if (!Array.isArray(content)) return content == null ? "" : `${content}\n`;
  const blockText = ({ cache_control: _marker, ...block }: Json): string => {
    if (typeof block.text === "string") return `${block.text}\n`;
    return `${JSON.stringify(block, block.image || block.toolResult ? bytesAsBase64 : undefined)}\n`;
  };
  return listOf(content).map(blockText).join("");
}

/** Pi's hooks see Bedrock's images as bytes, which JSON would spell out one by one. */
function bytesAsBase64(_key: string, value: unknown): unknown {
  return value instanceof Uint8Array ? Buffer.from(value).toString("base64") : value;
}

/** Says how much of `earlier` the request `later` starts with, and where they part. */
export function comparePrefix(earlier: unknown, later: unknown, order?: HeadOrder): PrefixComparison {
  const [parts, laterParts] = [requestParts(earlier, order), requestParts(later, order)];
  const { shared, earlierLength: length, difference } = compareParts(parts, laterParts);
  if (!difference) return { shared, length };
  const { index, before, after } = difference;
  const isNewTool = laterParts[index]?.where.startsWith("tool") && !parts[index]?.where.startsWith("tool");
  const where = (isNewTool ? laterParts : parts)[index]?.where ?? "request";
  return { shared, length, break: { where, before, after } };
}

/** The same for requests that are already laid out. */
export function compareParts(earlier: readonly RequestPart[], later: readonly RequestPart[]): PartsComparison {
  const [earlierLength, laterLength] = [lengthOf(earlier), lengthOf(later)];
  const held = { shared: earlierLength, earlierLength, laterLength };
  // By part, not by offset: text added to the end of the system prompt is not the first message's doing.
  const index = earlier.findIndex(({ text }, at) => text !== later[at]?.text);
  if (index < 0) return held;
  const [was, is] = [earlier[index]?.text ?? "", later[index]?.text ?? ""];
  const offset = sharedLength(was, is);
  const start = lengthOf(earlier.slice(0, index));
  const rest = (parts: readonly RequestPart[]): string => textBetween(parts, start, Number.POSITIVE_INFINITY);
  // Where one part is the start of the other, the texts may agree past its end.
  const endsEarly = offset === Math.min(was.length, is.length);
  const shared = start + (endsEarly ? sharedLength(rest(earlier), rest(later)) : offset);
  if (shared === earlierLength) return held;
  const excerpt = (parts: readonly RequestPart[]): string =>
    textBetween(parts, shared - EXCERPT_REACH, shared + EXCERPT_REACH);
  return { ...held, shared, difference: { index, offset, before: excerpt(earlier), after: excerpt(later) } };
}

/** How many leading UTF-16 units two texts share. It never ends inside a character. */
export function sharedLength(a: string, b: string): number {
  let length = 0;
  for (const step of [1024, 1]) {
    const same = (): boolean => a.slice(length, length + step) === b.slice(length, length + step);
    while (length + step <= a.length && same()) length += step;
  }
  return length > 0 && (a.codePointAt(length - 1) ?? 0) > 0xffff ? length - 1 : length;
}

function lengthOf(parts: readonly RequestPart[]): number {
  return parts.reduce((sum, part) => sum + part.text.length, 0);
}

function textBetween(parts: readonly RequestPart[], from: number, to: number): string {
  let [found, at] = ["", 0];
  for (const { text } of parts) {
    if (at >= to) break;
    found += text.slice(Math.max(0, from - at), to - at);
    at += text.length;
  }
  return found;
}

/** Throws unless each request body starts with all of the one before it. The error says where the prefix broke. */
export function assertPrefixHeld(bodies: readonly unknown[]): void {
  if (bodies.length < 2) throw new Error(`A prefix needs two requests to hold, and there are ${bodies.length}.`);
  const unknown = bodies.findIndex((body) => requestParts(body)[0]?.where === "request");
  if (unknown >= 0) throw new Error(`Request ${unknown + 1} is not a parsed request body of a known provider.`);
  for (let index = 1; index < bodies.length; index++) {
    const { shared, length, break: found } = comparePrefix(bodies[index - 1], bodies[index]);
    if (!found) continue;
    throw new Error(
      `Request ${index + 1} keeps ${shared} of the ${length} characters of request ${index}. It broke in ${found.where}:` +
        `\n  before: ${JSON.stringify(found.before)}\n  after:  ${JSON.stringify(found.after)}`,
    );
  }
}

import { type RequestPart, requestParts } from "@pi-kin/prompt-sections/prefix";

type Json = Record<string, unknown>;

/** Lays out a payload in the order in which a model reads it. */
export function layOut(payload: unknown): RequestPart[] {
  const body = (payload ?? {}) as Json;
  const list = body.messages ?? body.input;
  return typeof body.model === "string" && Array.isArray(list) ? knownParts(body, list) : jsonParts(payload);
}

function knownParts(body: Json, list: Json[]): RequestPart[] {
  const items = list.filter((item) => !isEffortMarker(item));
  // Some responses models get their tools as the first item, before the system text.
  const tools = items[0]?.type === "additional_tools" ? items.shift()?.tools : body.tools;
  return requestParts({ tools, system: body.system ?? body.instructions ?? body.system_instruction, messages: items });
}

/** Pi puts one before each reply, so it moves after an abort, and all go when thinking is turned off. */
function isEffortMarker(item: Json): boolean {
  return item.type === "configuration_update" || (item.role === "system" && item.output_config !== undefined);
}

function jsonParts(payload: unknown): RequestPart[] {
  const head: RequestPart[] = [];
  const conversation: RequestPart[] = [];
  // Numbers and flags outside a list are settings, such as an output limit that shrinks with each turn.
  const visit = (value: unknown, path: string): void => {
    if (typeof value === "string") head.push({ where: path || "request", text: `${value}\n` });
    else if (Array.isArray(value)) {
      for (const [index, item] of value.entries()) {
        const text = `${JSON.stringify(item, withoutMarkers)}\n`;
        if (item?.role) conversation.push({ where: `message ${index + 1} (${item.role})`, text });
        else if (!item?.cachePoint) head.push({ where: `${path}[${index}]`, text });
      }
    } else if (typeof value === "object" && value !== null) {
      for (const [key, inner] of Object.entries(value)) visit(inner, path ? `${path}.${key}` : key);
    }
  };
  visit(payload, "");
  return [...head, ...conversation];
}

function withoutMarkers(key: string, value: unknown): unknown {
  if (key === "cache_control") return undefined;
  return Array.isArray(value) ? value.filter((item) => !item?.cachePoint) : value;
}

export function isMessage(part: RequestPart | undefined): boolean {
  return part?.where.startsWith("message ") ?? false;
}

/** Whether the model wrote this part. The responses API gives its calls and its reasoning no role. */
export function isReply(part: RequestPart): boolean {
  return /^message \d+ \((assistant|model|model_output|reasoning|thought|\w+_call)\)$/.test(part.where);
}

export interface Section {
  name: string;
  start: number;
  end: number;
}

/** The outermost `<name>` … `</name>` blocks of a system text. */
export function sectionsOf(system: string): Section[] {
  const tags = [...system.matchAll(/^<(\/?)([a-z][\w-]{0,60})>$/gm)];
  const lastClosed = new Map(tags.filter((tag) => tag[1]).map((tag) => [tag[2], tag.index]));
  const sections: Section[] = [];
  let open: { name: string; start: number } | undefined;
  for (const { 0: tag, 1: slash, 2: name = "", index } of tags) {
    if (!open && !slash && (lastClosed.get(name) ?? 0) > index) open = { name, start: index };
    else if (slash && open?.name === name) {
      sections.push({ ...open, end: index + tag.length });
      open = undefined;
    }
  }
  return sections;
}

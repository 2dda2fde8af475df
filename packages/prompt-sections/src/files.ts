import { mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import type { Static, TObject } from "typebox";
import { Value } from "typebox/value";
import { decodeText } from "./decode.ts";

const MAX_BYTES = 1024 * 1024;

export { decodeText };

/** Reads a file that a user wrote. Undefined when there is none; throws the cause for a pipe or past 1 MiB. */
export function readText(file: string): string | undefined {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (!stats.isFile()) throw new Error("not a regular file");
  if (stats.size > MAX_BYTES) throw new Error("larger than 1 MiB");
  return decodeText(readFileSync(file));
}

export type JsonFile =
  | { status: "missing" }
  /** `problem` reads `file:line: cause`. */
  | { status: "bad"; problem: string }
  | {
      status: "read";
      value: Record<string, unknown>;
      lineOf(path: (string | number)[]): number;
      /** The first key at or under the top-level `key` that its object already has, as `file:line: cause`. */
      repeatIn(key: string, matters?: (value: unknown) => boolean): string | undefined;
    };

/** Reads a JSON object as people write it, with comments and trailing commas. An empty file is an empty object. */
export function readJson(file: string): JsonFile {
  try {
    const text = readText(file);
    if (text === undefined) return { status: "missing" };
    const lineAt = (offset = 0): number => text.slice(0, offset).split("\n").length;
    const errors: ParseError[] = [];
    // Text copied from a web page is indented with no-break spaces. Those inside strings stay.
    const spaced = text.replace(/"(?:[^"\\\n]|\\.)*"?|(\p{Zs})/gu, (match, space) => (space ? " " : match));
    const tree = parseTree(spaced, errors, { allowTrailingComma: true, allowEmptyContent: true });
    const [error] = errors;
    if (error) {
      const cause = printParseErrorCode(error.error).replace(/\B[A-Z]/g, " $&");
      return { status: "bad", problem: `${file}:${lineAt(error.offset)}: ${cause.toLowerCase()}` };
    }
    if (tree && tree.type !== "object") return { status: "bad", problem: `${file}:1: expected an object, { … }` };
    const lineOf = (path: (string | number)[]): number => lineAt(tree && findNodeAtLocation(tree, path)?.offset);
    const repeatIn = (key: string, matters = (_value: unknown): boolean => true): string | undefined => {
      const repeat = firstRepeat(tree?.children?.filter((node) => keyOf(node) === key) ?? [], matters);
      return repeat && `${file}:${lineAt(repeat.offset)}: "${keyOf(repeat)}" is given twice`;
    };
    return { status: "read", value: tree ? getNodeValue(tree) : {}, lineOf, repeatIn };
  } catch (error) {
    return { status: "bad", problem: `${file}: ${(error as Error).message}` };
  }
}

const keyOf = (property: Node): string => property.children?.[0]?.value;

function firstRepeat(properties: Node[], matters: (value: unknown) => boolean): Node | undefined {
  const seen = new Set<string>();
  for (const property of properties) {
    const value = property.children?.[1];
    if (value && seen.has(keyOf(property)) && matters(getNodeValue(value))) return property;
    seen.add(keyOf(property));
    const inner = value?.type === "object" && firstRepeat(value.children ?? [], matters);
    if (inner) return inner;
  }
  return undefined;
}

/**
 * Reads the keys of `schema` from a settings file. A bad value is left out and the rest holds. Each property's
 * `expected` option says in words what it takes. Other keys are reported if `additionalProperties` is false.
 */
export function readSettings<Schema extends TObject>(
  file: string,
  schema: Schema,
): { settings: Partial<Static<Schema>>; problem?: string } {
  const json = readJson(file);
  if (json.status === "missing") return { settings: {} };
  if (json.status === "bad") return { settings: {}, problem: `${json.problem}. The file is ignored.` };
  const settings: Record<string, unknown> = {};
  const problems: string[] = [];
  for (const [key, property] of Object.entries(schema.properties)) {
    const value = json.value[key];
    if (value === undefined) continue;
    const repeat = json.repeatIn(key);
    if (repeat) problems.push(`${repeat}, so the last one counts.`);
    const [error] = Value.Check(property, value) ? [] : Value.Errors(property, value);
    const { expected } = property as { expected?: string };
    const cause = expected ? `must be ${expected}` : error?.message;
    if (error) problems.push(`${file}:${json.lineOf([key])}: "${key}" ${cause}, so it is ignored.`);
    else settings[key] = value;
  }
  if ((schema as { additionalProperties?: unknown }).additionalProperties === false) {
    const known = Object.keys(schema.properties).filter((key) => key !== "$schema");
    for (const key of Object.keys(json.value).filter((name) => name !== "$schema" && !known.includes(name))) {
      problems.push(`${file}:${json.lineOf([key])}: "${key}" is not a setting. There are: ${known.join(", ")}.`);
    }
  }
  return { settings: settings as Partial<Static<Schema>>, problem: problems.join("\n") || undefined };
}

/** Writes a file atomically, readable by its owner alone. */
export function writePrivate(file: string, content: string): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const draft = `${file}.${process.pid}.tmp`;
  try {
    writeFileSync(draft, content, { mode: 0o600 });
    renameSync(draft, file);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

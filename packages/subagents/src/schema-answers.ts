import type { JsonValue } from "@earendil-works/pi-ai";
import { Value } from "typebox/value";
import { refusals } from "./wording.ts";

const TYPES = ["object", "array", "string", "number", "integer", "boolean", "null"];

/** Refuses a schema that would accept anything by mistake, or that cannot be evaluated. */
export function checkSchema(schema: Record<string, unknown>): void {
  try {
    const odd = [schema.type ?? []].flat().find((type) => !TYPES.includes(type as string));
    if (odd) throw new Error(`there is no type ${JSON.stringify(odd)}`);
    for (const sample of [{}, [], ""]) Value.Check(schema, sample);
  } catch (error) {
    throw new Error(refusals.badSchema((error as Error).message));
  }
}

/** Reads a child's answer as JSON under `schema`. A code fence or a sentence around it does no harm. */
export function readAnswer(text: string, schema: object): { data: JsonValue } | { problem: string } {
  const fenced = /```(?:json)?\s*\n([\s\S]*?)```/i.exec(text)?.[1];
  const bracketed = text.slice(text.search(/[[{]/), Math.max(text.lastIndexOf("}"), text.lastIndexOf("]")) + 1);
  let problem = "it is not JSON";
  for (const candidate of [text, fenced, bracketed]) {
    try {
      const data = JSON.parse(candidate ?? "");
      const errors = Value.Errors(schema, data).slice(0, 5);
      if (errors.length === 0) return { data };
      problem = errors.map(({ instancePath, message }) => `${instancePath || "the value"} ${message}`).join("; ");
    } catch {
      // The next candidate may be JSON.
    }
  }
  return { problem };
}

// Readers for the values in an agent file. Each throws what it expected.

export function isMap(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function text(value: unknown): string {
  if (typeof value === "object" && value !== null) throw new Error("must be text");
  return `${value ?? ""}`.trim();
}

/** A value that is one word, without the quotes that a word processor may have curled. */
export function word(value: unknown): string {
  return text(value).replace(/^["'“”‘’]|["'“”‘’]$/g, "");
}

export function flag(value: unknown): boolean {
  if (/^(true|yes|on|1)$/i.test(word(value))) return true;
  if (/^(false|no|off|0)$/i.test(word(value))) return false;
  throw new Error("must be true or false");
}

export function oneOf<Name extends string>(value: unknown, names: readonly Name[]): Name {
  const found = names.find((name) => name === word(value).toLowerCase());
  if (!found) throw new Error(`must be one of ${names.join(", ")}`);
  return found;
}

export function amount(value: unknown, most: number, whole = false): number {
  const number = /^\d+(\.\d+)?$/.test(word(value)) ? Number(word(value)) : 0;
  if (number > 0 && number <= most && (!whole || Number.isInteger(number))) return number;
  throw new Error(`must be a ${whole ? "whole " : ""}number above 0 and up to ${most}`);
}

/** A comma string, a flow list or a block list. Commas inside brackets, as in `Agent(a, b)`, do not split. */
export function list(value: unknown): string[] {
  const items: unknown[] = Array.isArray(value) ? value : [value ?? ""];
  const joined = items.filter((item) => typeof item === "string").join(",");
  const outside = joined.replace(/\([^()]*\)/g, "");
  const balanced = !/[(){}]/.test(outside) && outside.includes("[") === outside.includes("]");
  if (!balanced || items.some((item) => typeof item !== "string")) throw new Error("must be a list of names");
  const names = joined.replace(/(^|\s)#.*/g, "").match(/[^\s,;"'“”‘’[\]()]+(\([^()]*\))?/g) ?? [];
  return names.filter((name) => name !== "-");
}

import { readSettings } from "@pi-kin/prompt-sections/files";
import { type Static, type TInteger, Type } from "typebox";

const DEFAULTS = { maxFileBytes: 256 * 1024, maxTotalBytes: 1024 * 1024, maxFiles: 200 };
const MOST_BYTES = 64 * 1024 * 1024;

function limit(name: keyof typeof DEFAULTS, maximum: number, description: string): TInteger {
  const expected = `a whole number from 0 to ${maximum}`;
  return Type.Integer({ minimum: 0, maximum, default: DEFAULTS[name], description, expected });
}

export const SettingsSchema = Type.Object(
  {
    $schema: Type.Optional(Type.String()),
    maxFileBytes: Type.Optional(limit("maxFileBytes", MOST_BYTES, "The most bytes that are read from one file.")),
    maxTotalBytes: Type.Optional(limit("maxTotalBytes", MOST_BYTES, "The most bytes that all references add.")),
    maxFiles: Type.Optional(limit("maxFiles", 10_000, "The most files that all references add.")),
  },
  { title: "file-reference.json", additionalProperties: false },
);

export type Limits = Required<Omit<Static<typeof SettingsSchema>, "$schema">>;

/** Later files win, but one that is not trusted can only lower a limit. */
export function readLimits(files: { path: string; trusted: boolean }[]): { limits: Limits; problems: string[] } {
  const limits = { ...DEFAULTS };
  const problems: string[] = [];
  for (const { path, trusted } of files) {
    const { settings, problem } = readSettings(path, SettingsSchema);
    if (problem) problems.push(problem);
    for (const name of Object.keys(limits) as (keyof Limits)[]) {
      const value = settings[name] ?? limits[name];
      if (trusted || value <= limits[name]) limits[name] = value;
      else problems.push(`${path}: "${name}" stays at ${limits[name]}, as only a trusted project can raise a limit.`);
    }
  }
  return { limits, problems };
}

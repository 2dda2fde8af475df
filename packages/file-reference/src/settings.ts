import { readSettings } from "@pi-kin/prompt-sections/files";
import type { SettingsFile } from "@pi-kin/prompt-sections/project";
import { type TInteger, Type } from "typebox";
import { DEFAULTS, defaultSettings, KIND_NAMES, KINDS, type Limits, type Settings } from "./defaults.ts";

const MOST_BYTES = 64 * 1024 * 1024;

const ByKind = Type.Object(
  Object.fromEntries(KIND_NAMES.map((name) => [name, Type.Optional(Type.Boolean({ description: KINDS[name] }))])),
  { additionalProperties: false },
);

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
    discover: Type.Optional(
      Type.Union([Type.Boolean(), ByKind], {
        default: true,
        description: "Which instruction files are loaded besides Pi's own: all, none, or by kind.",
        expected: `true, false, or an object with true or false for any of ${KIND_NAMES.join(", ")}`,
      }),
    ),
  },
  { title: "file-reference.json", additionalProperties: false },
);

/** Later files win, but one that is not trusted can only lower a limit or turn a kind off. */
export function readOurSettings(files: SettingsFile[]): { settings: Settings; problems: string[] } {
  const { limits, kinds } = defaultSettings();
  const problems: string[] = [];
  for (const { path, trusted } of files) {
    const { settings, problem } = readSettings(path, SettingsSchema);
    if (problem) problems.push(problem);
    for (const name of Object.keys(limits) as (keyof Limits)[]) {
      const value = settings[name] ?? limits[name];
      if (trusted || value <= limits[name]) limits[name] = value;
      else problems.push(`${path}: "${name}" stays at ${limits[name]}, as only a trusted project can raise a limit.`);
    }
    const { discover } = settings;
    for (const name of KIND_NAMES) {
      const value = (typeof discover === "object" ? discover[name] : discover) ?? kinds[name];
      if (trusted || !value || kinds[name]) kinds[name] = value;
      else problems.push(`${path}: "discover" turns nothing back on, as only a trusted project can do that.`);
    }
  }
  return { settings: { limits, kinds }, problems };
}

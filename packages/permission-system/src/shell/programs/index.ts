import type { Program } from "../effects.ts";
import { CHANGERS } from "./changers.ts";
import { find } from "./find.ts";
import { git } from "./git.ts";
import { READERS } from "./readers.ts";
import { SCRIPTED } from "./scripted.ts";
import { SEARCHERS } from "./searchers.ts";
import { unlisted } from "./table.ts";
import { WRAPPERS } from "./wrappers.ts";

const PROGRAMS = new Map(
  Object.entries({ ...READERS, ...CHANGERS, ...SEARCHERS, ...SCRIPTED, ...WRAPPERS, find, git }),
);

/** What a program does with its arguments. */
export function programNamed(name: string): Program {
  return PROGRAMS.get(name) ?? unlisted;
}

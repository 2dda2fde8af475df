// A child that has `grep`, `find` or `ls` but no `bash` may run those commands, which small models reach for anyway.
import type { Grant } from "./tools.ts";
import { isGranted } from "./tools.ts";

const COMMANDS_OF: Record<string, string[]> = { grep: ["grep", "rg"], find: ["find"], ls: ["ls"] };

/** The commands that stand in for a grant's tools. */
export function searchCommands(grant: Grant): string[] {
  // Not when `bash` is granted whole, or is among the disallowed tools.
  const isNeeded = !isGranted(grant, "bash") && isGranted({ ...grant, allow: ["bash"] }, "bash");
  return Object.entries(COMMANDS_OF).flatMap(([tool, commands]) =>
    isNeeded && isGranted(grant, tool) ? commands : [],
  );
}

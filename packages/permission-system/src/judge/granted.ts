// An agent file can grant single commands, as in `Bash(git diff:*)`. Its child then runs no other, in any mode.
import { isHarmlessDevice } from "../policy/builtin.ts";
import type { Effect } from "../shell/effects.ts";
import { APPLIES, type Check, fits, type JudgeContext } from "./verdict.ts";

/** What stays unknown in these cases is only an argument of a command that was checked. */
const UNKNOWN_ARGUMENT = /^(path|packageFolder|secretVariable)$/;

export const isGranted = (spellings: string[], lists: string[][]): boolean =>
  lists.every((patterns) => fits(patterns, spellings));

export const notGranted = (subject: string): Check => ({
  subject,
  surfaces: [],
  values: [],
  appliesTo: APPLIES.none,
  otherwise: { action: "deny", by: "notGranted" },
});

/** A denial for each effect that is not the work of a granted command. */
export function grantChecks(effects: Effect[], command: string, { policy }: JudgeContext): Check[] {
  const { onlyCommands } = policy;
  const exceeds = (effect: Effect): boolean => {
    switch (effect.kind) {
      case "run":
        return (
          effect.impact !== "nothing" &&
          !effect.covered &&
          !isGranted([effect.words.join(" "), ...effect.spellings], onlyCommands)
        );
      case "file":
        return !!effect.redirected && effect.access === "write" && !isHarmlessDevice(effect.path);
      case "unknown":
        return !UNKNOWN_ARGUMENT.test(effect.cause);
      default:
        return effect.kind === "variable" && !isGranted([effect.source], onlyCommands);
    }
  };
  const beyond = onlyCommands.length > 0 ? effects.filter(exceeds) : [];
  return beyond.map((effect) => notGranted("source" in effect ? effect.source : command));
}

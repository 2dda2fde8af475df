import type { Work } from "../disk/slices.ts";
import { isCatchAll, type Rule } from "../policy/rules.ts";
import type { Effect, Run, Search } from "../shell/effects.ts";
import { fileChecks } from "./files.ts";
import { grantChecks, isGranted, notGranted } from "./granted.ts";
import { searchChecks } from "./searches.ts";
import { otherSpellings } from "./spelling.ts";
import {
  APPLIES,
  type Approval,
  ASKS,
  type Check,
  type JudgeContext,
  listsFor,
  PASSES,
  passesEdits,
  verdictOf,
} from "./verdict.ts";

const BASH = ["bash"];
const MAX_REMEMBERED = 2000;

/** The checks for the effects of a call. `command` is its whole text, if it has one. */
export function* effectChecks(effects: Effect[], command: string, context: JudgeContext): Work<Check[]> {
  const checks = grantChecks(effects, command, context);
  let onlyEdits = true;
  // Commands come first, so that a verdict names the command before the files that it touches.
  for (const effect of effects.toSorted((a, b) => Number(b.kind === "run") - Number(a.kind === "run"))) {
    const own = effect.kind === "search" ? yield* searchChecks(effect, context) : checksOf(effect, command, context);
    for (const check of own) checks.push(check);
    // Accept-edits mode lets `cp` and its like make only the changes that it would let the write tool make.
    if (onlyEdits && passesEdits(context.mode) && effect.kind === "file" && effect.access === "change") {
      onlyEdits = verdictOf(fileChecks(effect.path, "write", context), context).action === "allow";
    }
    yield;
  }
  return onlyEdits ? checks : checks.map((check) => ({ ...check, edits: false }));
}

function checksOf(effect: Exclude<Effect, Search>, command: string, context: JudgeContext): Check[] {
  switch (effect.kind) {
    case "run":
      return runChecks(effect, command, context);
    case "file": {
      const checks = fileChecks(effect.path, effect.access, context, effect.tool);
      // "$dir/.env" may well exist, so writing it is not taken for creating it.
      const denied = { action: "deny", by: "secret" } as const;
      return checks.map((check) =>
        effect.partial && check.otherwise.by === "newSecret" ? { ...check, otherwise: denied } : check,
      );
    }

    case "pipeline":
      return [
        { ...about(effect.source), appliesTo: ({ pattern, action }) => action !== "allow" && pattern.includes("|") },
      ];
    case "variable": {
      const { assignment, source } = effect;
      const appliesTo = ({ pattern }: Rule): boolean => /^\w+=/.test(pattern);
      const otherwise = { action: "ask", by: "variable" } as const;
      return [
        {
          ...about(assignment),
          values: [assignment, source],
          appliesTo,
          otherwise,
          changes: true,
          offer: exactly("variable", assignment),
        },
      ];
    }
    case "unknown": {
      const check = unknownCheck(effect, command);
      // Where the walk gave up, the rules still see the text.
      return ["size", "depth", "syntax"].includes(effect.cause)
        ? [check, { ...about(command), appliesTo: ({ action }) => action !== "ask" }]
        : [check];
    }
  }
}

const about = (text: string): Check => ({
  subject: text,
  surfaces: BASH,
  values: [text],
  appliesTo: APPLIES.none,
  otherwise: PASSES,
});

const exactly = (surface: string, pattern: string): Approval | undefined =>
  pattern.length > MAX_REMEMBERED ? undefined : { surface, pattern, exact: true };

/** What cannot be known asks, unless a rule spells the command out in full. */
function unknownCheck({ cause, source }: Omit<Extract<Effect, { kind: "unknown" }>, "kind">, command: string): Check {
  return {
    ...about(source),
    values: [source, command],
    appliesTo: ({ pattern }) => pattern === source || pattern === command,
    otherwise: { action: "ask", by: cause },
    changes: true,
    offer: exactly("unchecked", command),
  };
}

function runChecks(run: Run, command: string, { policy }: JudgeContext): Check[] {
  const { words, impact, knownWords, source } = run;
  const text = words.join(" ");
  const needsRule = impact !== "nothing" && !run.covered;
  const resembles = otherSpellings(words);
  const check: Check = {
    subject: source,
    surfaces: BASH,
    values: [...new Set([text, ...run.spellings])],
    resembles: ({ forms }) => forms.some(resembles),
    appliesTo: needsRule ? APPLIES.all : APPLIES.exceptions,
    otherwise: !needsRule ? PASSES : impact === "reads" ? { action: "allow", by: "reads" } : ASKS,
    changes: impact === "edits" || impact === "anything",
    edits: impact === "edits",
    offer: offerFor(run),
  };
  // An allow for `git -C *` must not lift a denial of `git push *`.
  const hasGlobalOptions = text !== run.spellings[0];
  const checks = hasGlobalOptions
    ? [
        check,
        {
          ...check,
          values: [text],
          appliesTo: (rule: Rule) => !isCatchAll(rule) && rule.action !== "ask",
          otherwise: PASSES,
        },
      ]
    : [check];
  if (knownWords === undefined || knownWords === 0) return checks;
  // `git $action` may turn out to be what a rule forbids.
  const start = `${words.slice(0, knownWords).join(" ")} `;
  const mayMatch = ({ action, pattern }: Rule): boolean =>
    action !== "allow" && pattern.startsWith(start) && pattern !== `${start}*`;
  const mayBeForbidden = listsFor(policy.rules, BASH).some((rules) => rules.some(mayMatch));
  return mayBeForbidden ? [...checks, unknownCheck({ cause: "argument", source }, command)] : checks;
}

/** Commands whose further arguments do not change what kind of thing they do. */
const ROUTINE = new RegExp(
  `^(${[
    String.raw`(npm|pnpm|yarn|bun) (test|run [\w:.-]+|build|lint|typecheck|outdated|view)`,
    "((npx|bunx|pnpm exec|uv run|poetry run|python3? -m) )?(vitest|jest|tsc|eslint|prettier|biome|pytest|ruff|mypy|black)",
    "(cargo|go|dotnet|swift) (build|test|check|clippy|fmt|vet|doc)",
    "git (add|commit|fetch|status|diff|log|show|blame|grep)",
    "gh (pr|issue|run) (view|list|diff|checks|status)",
    "docker (ps|images|logs)|kubectl (describe|logs)|mkdir|touch",
  ].join("|")})(?= |$)`,
);

/** The narrowest pattern that saves asking again. Anything not known to be routine is offered exactly. */
function offerFor({ words, impact }: Run): Approval | undefined {
  const text = words.join(" ");
  const stem =
    ROUTINE.exec(text)?.[0] ?? (impact === "reads" && /^(ls|cat|head|tail|wc|echo|grep|rg) /.exec(text)?.[1]);
  return stem ? { surface: "bash", pattern: `${stem} *` } : exactly("bash", text);
}

/** A shell that is not parsed. Rules match its whole text, and a denial any one of its statements. */
export function foreignShellChecks(tool: string, command: string, { policy }: JudgeContext): Check[] {
  const statements = command.split(/[;|&\n(){}`]+/).map((part) => part.trim());
  // `git status *` was not written for `git status; Remove-Item x`.
  const isSimple = statements.length === 1 && !/[<>]/.test(command);
  const whole: Check = {
    ...about(command.trim()),
    surfaces: ["bash", tool],
    appliesTo: (rule) =>
      rule.action !== "allow" || (isCatchAll(rule) ? rule.surface !== "*" : isSimple || !/[*?]/.test(rule.pattern)),
    otherwise: { action: "ask", by: "otherShell" },
    changes: true,
    offer: exactly(tool, command.trim()),
  };
  const parts = statements.slice(0, 1000).map((part) => ({
    ...whole,
    values: [part],
    appliesTo: (rule: Rule) => !isCatchAll(rule) && rule.action !== "ask",
    otherwise: PASSES,
  }));
  const refused =
    !policy.onlyCommands.length || (isSimple && isGranted([command.trim()], policy.onlyCommands))
      ? []
      : [notGranted(command)];
  return [...refused, whole, ...parts];
}

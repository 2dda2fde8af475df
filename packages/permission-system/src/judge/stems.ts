// Which start of a command one approval covers: the program and its subcommand, unless that could destroy work or run
// any code at all.
import { basename, extname } from "node:path";
import { isListed, plainNames } from "../shell/programs/index.ts";

export interface Stem {
  /** The approval is this text followed by ` *`. */
  text: string;
  /** The command goes beyond what a yes to its stem meant, as `git switch --discard-changes` does. */
  risky?: boolean;
  /** A name for all the stems of its kind. */
  group?: string;
}

const CHECKS = "(tests, builds, linters and tasks)";
const LOCAL_GIT = "git (commits, branches and stashes)";

const oneOf = (...lists: string[]): RegExp => new RegExp(`^(?:${lists.join(" ").replaceAll(" ", "|")})$`);

/** Test runners, linters, formatters and compilers. They do the same kind of work on any arguments. */
const CHECKERS = oneOf(
  "vitest jest mocha ava tsc tsgo vue-tsc svelte-check eslint oxlint stylelint prettier biome knip markdownlint",
  "pytest unittest ruff mypy pyright basedpyright ty black isort flake8 pylint rspec rubocop phpunit phpstan",
  "gofmt gofumpt goimports staticcheck golangci-lint rustfmt clang-format clang-tidy shellcheck shfmt yamllint ctest",
);

/** A subcommand whose further words only name its targets. */
const ROUTINE = new RegExp(
  `^(${[
    "(npm|pnpm|mise) run|deno task",
    String.raw`(npm|pnpm|yarn|bun) (test|build|lint|typecheck)|(yarn|bun) run [\w:-]+`,
    "(cargo|go|dotnet|swift|zig|mix|deno|dart|flutter|bazel) (build|test|check|clippy|fmt|format|lint|vet|doc|bench|analyze)|cargo run",
    "gh (pr|issue) (checkout|create|comment|ready)|docker (build|compose (up|build))|chmod u?\\+x|mkdir|rmdir|touch",
  ].join("|")})(?= |$)`,
);

const GIT =
  /^git (add|commit|fetch|status|diff|log|show|blame|grep|checkout -b|switch|branch|tag|stash|pull|merge|cherry-pick|revert|mv|init|worktree add|config user\.(name|email))(?= |$)/;
/** These only add to a repository, with any flags. */
const GIT_ADDS = /^git (add|commit|fetch)$/;
const GIT_RISKS = /^(-[a-zA-Z]*[dDfBCM][a-zA-Z]*|--(d|fo|ab|sk).*|drop|clear|[+$`…].*)$/;

/** These run the command that follows, which gets a stem of its own. */
const LAUNCHER =
  /^((npx|bunx|uvx|(pnpm|yarn|bundle) exec|(uv|poetry|pipenv|pdm) run)( (-y|-q|--(yes|quiet|frozen|locked|no-sync|no-install)))*|\S*python[\d.]* -m) /;
/** These run the file that follows, which counts as the program. */
const INTERPRETER =
  /^(\S*python[\d.]*|node|tsx|ts-node|bun|ruby|perl|php|bash|sh|zsh|go run) [\w.][\w./@-]*[./][\w./-]*(?= |$)/;

/** Their first word is a host, a target or a piece of code, and no subcommand. */
const NO_SUBCOMMANDS = oneOf(
  "ssh scp sftp rsync nc ncat socat telnet http https kill pkill killall dropdb dropuser mkfs.* fdisk wipefs mount umount",
  "psql mysql sqlite mongosh redis-cli python node tsx ts-node ruby perl php lua osascript source trash rimraf del",
  "claude codex gemini pi aider opencode tmux screen crontab at open xdg-open unzip tar gzip",
);
/** Their subcommands are the project's or their own, though the table also knows them as launchers or clients. */
const HAVE_SUBCOMMANDS = oneOf(
  "npm pnpm yarn bun bundle uv poetry pipenv pdm conda mise gh glab docker kubectl helm systemctl cargo nix",
);

/** Words that destroy, publish, or bring in and run other code. */
const RISKY_VERB = oneOf(
  "rm rmi del delete destroy remove uninstall drop purge prune wipe erase nuke truncate clean clear flush reset revert rollback",
  "kill stop down close archive revoke disable terminate cancel drain restart reboot shutdown restore overwrite",
  "publish unpublish deploy release push apply merge sync mv cp set edit replace patch put upload send transfer",
  "exec eval dlx shell sh bash console repl ssh api install add create init link update upgrade login auth token secrets?",
);
const RISKY_FLAG =
  /^(--(force(-.*)?|hard|delete.*|purge|exec|eval|script-shell|node-options|upload-pack)|-(exec|toolexec|vettool))(=|$)/;

const isWord = (word: string): boolean => /^[a-z][\w:-]{0,40}$/.test(word);
const isUnknown = (word: string): boolean => /^[$`…]/.test(word);
const mayBeVerb = (word: string): boolean => isWord(word) || isUnknown(word);
const isRisky = (word: string): boolean =>
  isUnknown(word) ||
  word
    .toLowerCase()
    .split(/[:_-]/)
    .some((part) => RISKY_VERB.test(part));

/** Undefined where only the exact command can be offered. */
export function stemOf(words: string[]): Stem | undefined {
  const text = words.join(" ").slice(0, 1000);
  const after = (start: string): string[] => words.slice(start.trim().split(" ").length);
  const [launcher] = LAUNCHER.exec(text) ?? [];
  if (launcher) {
    const inner = /^-/.test(after(launcher)[0] ?? "-") ? undefined : stemOf(after(launcher));
    return inner && { ...inner, text: launcher + inner.text };
  }
  const [program = ""] = words;
  const name = plainNames(program).at(-1) ?? "";
  // What follows `--` is for the project's own script.
  const args = words.slice(1, words.includes("--") ? words.indexOf("--") : undefined);
  const hasRiskyFlag = args.some((word) => RISKY_FLAG.test(word) || (name === "cargo" && word.startsWith("--config")));
  if (CHECKERS.test(name)) return { text: program, group: CHECKS };
  const [git] = GIT.exec(text) ?? [];
  if (git)
    return {
      text: git,
      group: LOCAL_GIT,
      risky: !GIT_ADDS.test(git) && after(git).some((word) => GIT_RISKS.test(word)),
    };
  const [routine] = ROUTINE.exec(text) ?? [];
  if (routine) {
    // `mise run deploy` is not what a yes to `mise run test` meant.

    const tasks = / (run|task)\b/.test(routine) ? args.filter(mayBeVerb) : [];
    const group = /^(gh|docker|chmod|mkdir|rmdir|touch)\b/.test(routine) ? undefined : CHECKS;
    return { text: routine, group, risky: hasRiskyFlag || tasks.some(isRisky) };
  }
  const [script] = INTERPRETER.exec(text) ?? [];
  const own = script ?? (program.includes("/") && !isListed(name) && !NO_SUBCOMMANDS.test(name) ? program : undefined);
  // A script, or a program that was just built, is the same code with any arguments.
  if (own) {
    const risky = hasRiskyFlag || after(own).some((word) => /^-[ce]$/.test(word) || (mayBeVerb(word) && isRisky(word)));
    return isRisky(basename(own, extname(own))) ? undefined : { text: own, risky };
  }
  const hasNone = NO_SUBCOMMANDS.test(name) || (isListed(name) && !HAVE_SUBCOMMANDS.test(name));
  if (hasNone) return undefined;
  const rest = after(program);
  const firstOther = rest.findIndex((word) => !isWord(word));
  const subcommand = rest.slice(0, firstOther < 0 ? undefined : firstOther).slice(0, 4);
  // Outside the task runners, `run` and the short forms of `exec` and `install` take an image, a package or a command.
  if (
    subcommand.length === 0 ||
    subcommand.some((word) => /^(run|x|i|ci)$/.test(word)) ||
    /^(go get|go tool$)/.test([name, ...subcommand].join(" "))
  )
    return undefined;
  const setsRecipe = /^(make|just)$/.test(name) && rest.some((word) => /=|^-[fEC]|^--(just|make)?file/.test(word));
  const risky = hasRiskyFlag || setsRecipe || rest.filter(mayBeVerb).some(isRisky);
  return subcommand.some(isRisky) ? undefined : { text: [program, ...subcommand].join(" "), risky };
}

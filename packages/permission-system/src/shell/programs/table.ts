import { looksLikePath } from "../../disk/paths.ts";
import type { Access, Arg, Behaviour, Impact, Invocation, Program } from "../effects.ts";
import { joinArgs, type Options, parseOptions } from "../options.ts";
import { mayBeFlag, PACKAGE_FOLDER, printingSome } from "../unknowns.ts";
import { isCommonTool, isQuery, namesPackageFolder } from "./queries.ts";

/** What a program does with its arguments. Flags are separated by spaces. */
export interface Usage {
  /** "reads" unless it says otherwise. */
  impact?: Impact;
  /** What each operand is. The last stands for the rest. */
  operands?: (Access | "text")[];
  /** Flags whose value is text. */
  text?: string;
  /** Flags whose value is a file that is read. */
  reads?: string;
  /** Flags whose value is a file that is written. */
  writes?: string;
  /** Flags that run a program, or take file names from elsewhere. */
  unknown?: string;
}

export function optionsOf(call: Invocation, usage: Usage, cwd?: string): Options {
  const { text = "", reads = "", writes = "", unknown = "" } = usage;
  const options = parseOptions(call.args, {
    valued: `${text} ${reads} ${writes}`,
    abbreviated: `${writes} ${unknown}`,
  });
  for (const file of options.values(reads)) call.file(file, "read", cwd);
  for (const file of options.values(writes)) call.file(file, usage.impact ? "change" : "write", cwd);
  const hidesFlag = (writes || unknown) && options.operands.slice(0, options.beforeDashes).some(mayBeFlag);
  if (options.has(unknown)) call.markUnknown("runs");
  else if (hidesFlag) call.markUnknown("path");
  return options;
}

/** A program that a row describes. `more` adds what a row cannot say. */
export function program(usage: Usage, more?: (options: Options, call: Invocation) => Partial<Behaviour>): Program {
  const { operands = ["read"], impact = "reads" } = usage;
  return (call) => {
    const options = optionsOf(call, usage);
    for (const [index, operand] of options.operands.entries()) {
      const role = operands[index] ?? operands.at(-1) ?? "text";
      if (role !== "text") call.file(operand, role);
    }
    const takesAnyText = operands.join() === "text" && !(usage.reads || usage.writes || usage.unknown);
    return { impact, takesAnyText, ...more?.(options, call) };
  };
}

/** Judges the words that look like paths, also after `--flag=`, `-f` or `@`, but not those that are being left out. */
export function mentions(call: Invocation, args: Arg[], cwd = call.cwd, access: Access = "mention"): void {
  const isExcluded = ({ text }: Arg, index: number): boolean =>
    /^--exclude(-dir)?=/.test(text) || /^--exclude(-dir)?$/.test(args[index - 1]?.text ?? "");
  for (const { text } of args.filter((arg, index) => arg.known && !isExcluded(arg, index))) {
    const inner = text.replace(/^([\w.-]+=[@<]?|-\w@?|@|file:\/\/)/, "");
    const paths = [text, inner].flatMap((word) => (/\n/.test(word) && !/[ \t]/.test(word) ? word.split("\n") : word));
    for (const path of new Set(paths)) {
      if (looksLikePath(cwd, path)) call.file({ text: path, known: true }, access, cwd);
    }
  }
}

/** Whether it only parses one file, and runs none of it. */
export const checksSyntax = ({ name, args: [flag, file, more] }: Invocation): boolean =>
  /^(\w*sh -n|node (-c|--check)|php -l)$/.test(`${name} ${flag?.text}`) &&
  /^[^-]/.test(file?.text ?? "") &&
  !!file?.known &&
  !more;

/** Any program that the table does not describe. */
export const unlisted: Program = (call) => {
  if (/^(node|php)$/.test(call.name) && checksSyntax(call)) return program({})(call);
  const { text, known } = joinArgs(call.args);
  if (known && isQuery(`${call.name} ${text}`))
    return {
      impact: "reads",
      output: namesPackageFolder(`${call.name} ${text}`) ? printingSome(PACKAGE_FOLDER) : undefined,
    };
  mentions(call, call.args);
  return { impact: "anything", carries: carried(call, text) };
};

/** Common tools that take a command or code among their arguments. */
const TAKES_CODE = /(^|\/)(python[\d.]*|node|deno|bun|tsx|ruby|perl|php|lua|fish|tmux|screen|gdb|n?vim)$/;
/** Their words name packages, pages and processes. */
const TAKES_NAMES = /^(man|tldr|info|yum|apk|snap|pkill|killall|pytest|gradle|mvn)$/;

function carried({ name, args, stdin }: Invocation, text: string): string | undefined {
  if (TAKES_CODE.test(name)) return stdin?.exact ? `${text} ${stdin.lines()?.join(";")}` : text;
  if (/^(docker|podman|kubectl)$/.test(name) && args.some((arg) => /^(exec|run)$/.test(arg.text))) return text;
  return isCommonTool(name) || TAKES_NAMES.test(name) ? undefined : text;
}

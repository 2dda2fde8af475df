import type { Arg, Invocation, Program } from "../effects.ts";
import { each, parseOptions } from "../options.ts";
import { argOf, hasStandIn, SOME_NUMBER } from "../unknowns.ts";
import { optionsOf } from "./table.ts";

/** A pattern up to the delimiter that the first group caught, which is no delimiter inside brackets. */
const DELIMITED = String.raw`(?:\\.|\[[^\]\n]{0,80}\]|(?!\1)[^\\[])*\1`;
const ADDRESS = new RegExp(String.raw`[\s;,!{}$~+\d${SOME_NUMBER}]+|(?:\\|(?=/))(.)${DELIMITED}[IM]*`, "sy");
const SUBSTITUTE = new RegExp(String.raw`[sy](.)${DELIMITED}(?:\\.|(?!\1)[^\\])*\1[gpiImM\d]*`, "sy");
const FILE_COMMAND = /([rRwW])[ \t]*([^\n]*)/y;
const HARMLESS_COMMAND = /[aic#](?:\\.|[^\n])*|[:btT][^\n;]*|[pPdDnNgGhHxlqQzF=]/sy;

/** An unknown number cannot change what a script does. */
const isReadable = ({ text, known, shaped }: Arg): boolean =>
  known || (!!shaped && !hasStandIn(text.replaceAll(SOME_NUMBER, "")));

/** Finds what a sed script reads, writes and runs. The `w` and `e` flags of `s` read as the commands of that name. */
function scanSed(call: Invocation, script: Arg): void {
  const { text } = script;
  const known = isReadable(script);
  if (!known) call.markUnknown("script");
  for (let at = 0; known && at < text.length; ) {
    const take = (pattern: RegExp): RegExpExecArray | null => {
      pattern.lastIndex = at;
      const found = pattern.exec(text);
      if (found) at = pattern.lastIndex;
      return found;
    };
    if (take(ADDRESS) || take(SUBSTITUTE) || take(HARMLESS_COMMAND)) continue;
    const [, command, file = ""] = take(FILE_COMMAND) ?? [];
    if (!command) {
      call.markUnknown("runs");
      return;
    }
    call.file(argOf(file), /r/i.test(command) ? "read" : "write");
  }
}

const sed: Program = (call) => {
  // BSD's sed takes the backup suffix of -i as a word of its own.
  const args = call.args.filter(({ text }, index) => text !== "" || call.args[index - 1]?.text !== "-i");
  const syntax = { valued: "-e --expression -f --file -l", optional: "-i", abbreviated: "--in-place --expression" };
  const options = parseOptions(args, syntax);
  const files = [...options.operands];
  const scripts = options.has("-e --expression -f --file") ? options.values("-e --expression") : files.splice(0, 1);
  if (options.has("-f --file")) call.markUnknown("script");
  for (const script of scripts) scanSed(call, script);
  for (const file of [...files, ...options.values("-f --file")]) call.file(file, "read");
  if (options.has("-i -I --in-place")) for (const file of files) call.file(file, "write");
  return { impact: "reads" };
};

const STRING = /"(?:\\.|[^"\\\n])*"/g;

const awk: Program = (call) => {
  const unknown = "-f --file -i --include -l --load -E --exec -o -p -d";
  const options = optionsOf(call, { text: "-F -v -e --source --assign --field-separator", unknown });
  const files = [...options.operands];
  for (const script of options.has("-e --source") ? options.values("-e --source") : files.splice(0, 1)) {
    const { text } = script;
    const code = text.replace(STRING, '""').replace(/[,\\][ \t]*\n/g, " ");
    // In brackets, `>` compares. Elsewhere in a print statement it redirects.
    const redirects = /\bprintf?\b[^;}\n]{0,500}[>|]/.test(code.replace(/\([^()]*\)/g, ""));
    // A bare `getline` takes the next line of the input.
    const reachesOut =
      /\bsystem\s*\(|\b(ENVIRON|ARGV)\b|@(load|include)|\|&?[\s\\]*getline|\bgetline\b(?!( \w+)? ?[;})])/;
    if (!isReadable(script) || redirects || reachesOut.test(text)) call.markUnknown("runs");
  }
  for (const file of files) if (!/^\w+=/.test(file.text)) call.file(file, "read");
  return { impact: "reads" };
};

const jq: Program = (call) => {
  // These flags take a name and then a value. Without the name they read as any other flag does.
  const named = /^--(arg|argjson|slurpfile|rawfile)$/;
  const args = call.args.filter((_, index) => !named.test(call.args[index - 1]?.text ?? ""));
  const usage = { text: "--arg --argjson --indent -L -o -p", reads: "--slurpfile --rawfile -f --from-file" };
  const options = optionsOf({ ...call, args }, usage);
  const files = options.operands.filter(({ text }, index) => index > 0 || !/^(e|eval)$/.test(text));
  const [filter] = options.has("-f --from-file") ? [] : files.splice(0, 1);
  const rewrites = options.has("-i --inplace --in-place");
  for (const file of options.has("--args --jsonargs") ? [] : files) call.file(file, rewrites ? "write" : "read");
  const reachesOut =
    /(?<![.\w"])(env|strenv|load\w*)\b|\$ENV/.test(filter?.text ?? "") ||
    options.has("--split-exp") ||
    (!!filter && !isReadable(filter));
  return { impact: reachesOut ? "anything" : "reads" };
};

/** Programs whose first operand is a small script. */
export const SCRIPTED: Record<string, Program> = {
  ...each("sed gsed", sed),
  ...each("awk gawk mawk nawk", awk),
  ...each("jq yq", jq),
};

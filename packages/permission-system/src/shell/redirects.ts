import type { Redirection } from "unbash";
import { type Context, invocationOf } from "./command.ts";
import { type Arg, literal, printing } from "./effects.ts";
import type { State } from "./state.ts";
import { holdsSecret } from "./variables.ts";
import { expandQuoted, expandValue, expandWord, type Scope } from "./words.ts";

/** Judges redirections, and gives the walk with the input that they supply. */
export function redirect<Walk extends Context>(
  redirections: readonly Redirection[],
  state: State,
  walk: Walk,
  scope: Scope,
): Walk {
  if (redirections.length === 0) return walk;
  let { stdin, piped } = walk;
  const call = invocationOf("", [], state, walk);
  const feed = (body: Arg | undefined): void => {
    if (body && holdsSecret(body)) call.markUnknown("secretVariable");
    stdin = body?.known ? printing(body.text) : undefined;
  };
  for (const item of redirections) {
    if (item.operator.startsWith("<")) piped = item.type !== "Redirect" || item.target?.value !== "/dev/null";
    if (item.type === "HereDoc") {
      const { parts, text } = item.body;
      const plain = item.delimiter?.quoted ? text : text.replace(/\\([$`\\])/g, "$1");
      feed(parts ? expandQuoted(parts, scope) : literal(plain));
    } else if (item.type === "HereString") {
      feed(item.target && expandValue(item.target, scope));
    } else if (item.target) {
      const [part, more] = item.target.parts ?? [];
      const substituted = part?.type === "ProcessSubstitution" && !more ? part.script : undefined;
      const printed = substituted && scope.visit(substituted);
      if (item.operator.startsWith("<")) stdin = printed;
      for (const target of substituted ? [] : expandWord(item.target, scope)) {
        if (item.operator.endsWith("&") && /^(\d+-?|-)$/.test(target.text)) continue;
        call.file(target, item.operator === "<" ? "read" : "write");
      }
    }
  }
  return { ...walk, stdin, piped };
}

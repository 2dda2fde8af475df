import type { Redirection } from "unbash";
import { type Context, invocationOf } from "./command.ts";
import { literal, printing } from "./effects.ts";
import type { State } from "./state.ts";
import { expandQuoted, expandValue, expandWord, type Scope } from "./words.ts";

/** Judges redirections, and gives the walk with the input that they supply. */
export function redirect<Walk extends Context>(
  redirections: readonly Redirection[],
  state: State,
  walk: Walk,
  scope: Scope,
): Walk {
  let { stdin, piped } = walk;
  for (const item of redirections) {
    if (item.operator.startsWith("<")) piped = item.type !== "Redirect" || item.target?.value !== "/dev/null";
    if (item.type === "HereDoc") {
      const { parts, text } = item.body;
      const plain = item.delimiter?.quoted ? text : text.replace(/\\([$`\\])/g, "$1");
      const body = parts ? expandQuoted(parts, scope) : literal(plain);
      stdin = body.known ? printing(body.text) : undefined;
    } else if (item.type === "HereString") {
      const body = item.target && expandValue(item.target, scope);
      stdin = body?.known ? printing(body.text) : undefined;
    } else if (item.target) {
      const [part, more] = item.target.parts ?? [];
      const substituted = part?.type === "ProcessSubstitution" && !more ? part.script : undefined;
      const printed = substituted && scope.visit(substituted);
      if (item.operator.startsWith("<")) stdin = printed;
      for (const target of substituted ? [] : expandWord(item.target, scope)) {
        if (item.operator.endsWith("&") && /^(\d+-?|-)$/.test(target.text)) continue;
        invocationOf("", [], state, walk).file(target, item.operator === "<" ? "read" : "write");
      }
    }
  }
  return { ...walk, stdin, piped };
}

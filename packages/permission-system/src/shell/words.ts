import { type ParameterExpansionPart, parse, type SyntaxNode, type Word, type WordPart } from "unbash";
import { MAX_PATH } from "../disk/paths.ts";
import { expandGlob } from "../disk/tree.ts";
import { matchesGlob } from "../policy/wildcard.ts";
import { type Arg, type Output, UNKNOWN } from "./effects.ts";
import { MAX_WORDS } from "./limits.ts";

const MAX_VALUE = 1_000_000;

export interface Scope {
  cwd: string;
  /** A list, such as an array or `$@`, has one item a line. */
  variable(name: string): string | undefined;
  spend(steps: number): void;
  /** A pattern shows the names in this folder. */
  lists(folder: string): void;
  /** Judges the commands in a part of a word, and says what they print. */
  visit(node: SyntaxNode): Output | undefined;
}

interface Piece extends Arg {
  /** Its `*`, `?` and `[` are a pattern. */
  globs?: boolean;
  splitAt?: RegExp;
}

/** The arguments that the shell makes of a word: braces, `~`, variables, splitting, then patterns. */
export function expandWord(word: Word, scope: Scope): Arg[] {
  const variants = expandBraces(word, scope);
  if (variants) return variants.flatMap((variant) => fieldsOf(piecesOf(variant, scope), scope));
  scope.visit(word);
  return [{ text: word.text, known: false }];
}

/** A word that stays one value, as in an assignment. */
export function expandValue(word: Word, scope: Scope): Arg {
  return joinPieces(piecesOf(word, scope));
}

export function expandQuoted(parts: readonly WordPart[], scope: Scope): Arg {
  return joinPieces(parts.flatMap((part) => partPieces(part, scope, true)));
}

function joinPieces(pieces: Piece[]): Arg {
  const text = pieces.map((piece) => piece.text).join("");
  return { text: text.slice(0, MAX_VALUE), known: text.length <= MAX_VALUE && pieces.every((piece) => piece.known) };
}

function piecesOf(word: Word, scope: Scope): Piece[] {
  scope.spend(1);
  const pieces = word.parts?.flatMap((part) => partPieces(part, scope, false)) ?? [{ text: word.value, known: true }];
  const [tilde] = /^~[\w+-]*(?=\/|$)/.exec(word.text) ?? [];
  const [first, ...rest] = pieces;
  if (!tilde || !first) return pieces;
  const folder = tilde === "~" ? scope.variable("HOME") : tilde === "~+" ? scope.cwd : undefined;
  return [{ text: (folder ?? tilde) + first.text.slice(tilde.length), known: folder !== undefined }, ...rest];
}

function partPieces(part: WordPart, scope: Scope, quoted: boolean): Piece[] {
  const expansion = (value: string | undefined, isList = false): Piece[] => {
    scope.spend(1 + (value?.length ?? 0) / 50);
    if (value === undefined) return [{ text: part.text, known: false }];
    return [{ text: value, known: true, globs: !quoted, splitAt: quoted ? (isList ? /\n/ : undefined) : /[ \t\n]+/ }];
  };
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
    case "AnsiCQuoted":
      return [{ text: part.value, known: true }];
    case "Glob":
      if (part.parts) scope.visit(part);
      return [{ text: part.value, known: !/[$`]/.test(part.text), globs: true }];
    case "DoubleQuoted":
    case "LocaleString":
      return [{ text: "", known: true }, ...part.parts.flatMap((inner) => partPieces(inner, scope, true))];
    case "SimpleExpansion":
      return expansion(scope.variable(part.text.slice(1)), part.text === "$@");
    case "ParameterExpansion":
      return expansion(parameterValue(part, scope), part.parameter === "@" || part.index?.text === "@");
    case "CommandExpansion":
      return expansion(part.script && scope.visit(part.script)?.lines()?.join("\n"));
    default:
      scope.visit(part);
      // Any number stands for the real one: none names a flag or a secret.
      if (part.type === "ArithmeticExpansion") return expansion("1");
      return expansion(part.type === "ProcessSubstitution" ? "/dev/fd/63" : undefined);
  }
}

function parameterValue(part: ParameterExpansionPart, scope: Scope): string | undefined {
  const { operation, prefix, index } = part;
  const value = prefix === "#" ? "1" : prefix ? undefined : scope.variable(part.parameter);
  if (operation?.type !== "Default" && operation?.type !== "Remove") {
    scope.visit(part);
    return operation ? undefined : value;
  }
  if (index) scope.visit(index);
  if (value === "") scope.visit(operation);
  const operand = expandValue(operation.operand, scope);
  if (value === undefined || !operand.known) return undefined;
  if (operation.type === "Default") return value && !operation.operator.endsWith("+") ? value : undefined;
  if (value.length > 1000) return undefined;
  const fromStart = operation.operator.startsWith("#");
  const cuts = Array.from({ length: value.length + 1 }, (_, at) => at).filter((at) =>
    matchesGlob(operand.text, fromStart ? value.slice(0, at) : value.slice(at)),
  );
  const cut = cuts.at(["#", "%%"].includes(operation.operator) ? 0 : -1);
  return cut === undefined ? value : fromStart ? value.slice(cut) : value.slice(0, cut);
}

function fieldsOf(pieces: Piece[], scope: Scope): Arg[] {
  const fields: Piece[][] = [[]];
  for (const piece of pieces) {
    for (const [index, text] of (piece.splitAt ? piece.text.split(piece.splitAt) : [piece.text]).entries()) {
      if (index > 0) fields.push([]);
      if (text || !piece.splitAt) fields.at(-1)?.push({ ...piece, text });
    }
  }
  if (fields.length > MAX_WORDS) return [UNKNOWN];
  return fields.flatMap((field) => {
    if (field.length === 0) return [];
    const arg = joinPieces(field);
    if (!arg.known || !field.some(({ globs, text }) => globs && /[*?[]/.test(text))) return [arg];
    const pattern = field.map(({ globs, text }) => (globs ? text : text.replace(/[*?[\\]/g, "\\$&"))).join("");
    scope.lists(arg.text.slice(0, arg.text.lastIndexOf("/", arg.text.search(/[*?[]/)) + 1));
    const paths = pattern.length > MAX_PATH ? undefined : expandGlob(scope.cwd, pattern, MAX_WORDS);
    scope.spend(5 + (paths?.length ?? MAX_WORDS));
    return paths?.length ? paths.map((text) => ({ text, known: true })) : [{ ...arg, known: !!paths }];
  });
}

/** Braces expand as text, before anything else, so each result is parsed again. Undefined past the limit. */
function expandBraces(word: Word, scope: Scope): Word[] | undefined {
  const done: Word[] = [];
  const pending = [word];
  for (let next = pending.pop(), made = 0; next; next = pending.pop()) {
    const parts = next.parts ?? [];
    const at = parts.findIndex((part) => part.type === "BraceExpansion");
    if (at < 0) {
      done.push(next);
      continue;
    }
    const texts = parts.map((part) => part.text);
    const choices = choicesOf(texts[at]?.slice(1, -1) ?? "");
    made += choices.length * Math.ceil(next.text.length / 100);
    if (choices.length === 0 || made > MAX_WORDS) return undefined;
    for (const text of choices.map((choice) => texts.with(at, choice).join("")).reverse()) {
      scope.spend(1 + text.length / 100);
      const command = parse(`: ${text}`).commands[0]?.command;
      const [variant] = command?.type === "Command" ? command.args : [];
      if (variant?.type === "Word") pending.push(variant);
      else if (text) return undefined;
    }
  }
  return done;
}

function choicesOf(inner: string): string[] {
  const [, from, to] = /^(-?\d+|[a-z])\.\.(-?\d+|[a-z])(?:\.\.-?\d+)?$/i.exec(inner) ?? [];
  if (from && to) {
    const letters = Number.isNaN(Number(from));
    const ends = [from, to].map((end) => (letters ? end.charCodeAt(0) : Number(end)));
    const length = Math.max(...ends) - Math.min(...ends) + 1;
    const range = Array.from({ length: length > MAX_WORDS ? 0 : length }, (_, step) => Math.min(...ends) + step);
    return range.map((code) => (letters ? String.fromCharCode(code) : `${code}`));
  }
  const choices = [""];
  let depth = 0;
  for (const [token] of inner.matchAll(/\\.|'[^']*'|"[^"]*"|./gs)) {
    depth += "{(".includes(token) ? 1 : "})".includes(token) ? -1 : 0;
    if (token === "," && depth === 0) choices.push("");
    else choices[choices.length - 1] += token;
  }
  return choices.length > 1 ? choices : [];
}

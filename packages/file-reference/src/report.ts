// Everything that the user reads about a load.
import { homedir } from "node:os";
import { join, relative } from "node:path";
import type { ContextFile } from "@pi-kin/prompt-sections";
import { isInside } from "@pi-kin/prompt-sections/project";
import { printable } from "@pi-kin/prompt-sections/text";
import { labelOf, type Node, type Outcome, walk } from "./loading/tree.ts";

type Show = (path: string) => string;

const MAX_WARNINGS = 20;

/** Paths as people write them: from the project's top, or from `~`. A name cannot add a line to a dialog. */
export function showFrom(top: string): Show {
  return (path) => {
    const fromHome = isInside(homedir(), path) ? join("~", relative(homedir(), path)) : path;
    return printable(isInside(top, path) ? relative(top, path) || "." : fromHome).replaceAll("\n", "\ufffd");
  };
}

export function placeOf(file: string, line: number): string {
  return line ? `${file}:${line}` : `${file} (a link)`;
}

/** One for each skipped path, however often it is named. */
export function warningsOf(roots: Node[], show: Show): string[] {
  const warnings = new Map<string, string>();
  for (const { node, parent } of walk(roots)) {
    const { outcome } = node;
    if (outcome.status !== "skipped" || outcome.quiet || warnings.has(labelOf(node))) continue;
    warnings.set(
      labelOf(node),
      `${placeOf(show(parent.path), node.line)}: skipped ${show(labelOf(node))}: ${outcome.reason}`,
    );
  }
  const more = warnings.size - MAX_WARNINGS;
  const rest = more > 0 ? [`${count(more, "more reference")} skipped. /references lists them all.`] : [];
  return [...[...warnings.values()].slice(0, MAX_WARNINGS), ...rest];
}

export function treeOf(roots: Node[], show: Show): string {
  const outcomes = [...walk(roots)].map(({ node }) => node.outcome);
  if (outcomes.length === 0) return "No references. Write @path/to/file.md in AGENTS.md or CLAUDE.md, then /reload.";
  const included = outcomes.filter((outcome) => outcome.status === "included");
  const files = new Set(included.map(({ excerpt }) => excerpt)).size;
  const characters = included.reduce((sum, outcome) => sum + outcome.characters, 0);
  const skipped = outcomes.filter(({ status }) => status === "skipped").length;
  const branches = ({ children }: Node, indent: string): string[] =>
    children.flatMap((node, index) => {
      const [branch, below] = index === children.length - 1 ? ["└─ ", "   "] : ["├─ ", "│  "];
      const row = `${indent}${branch}${show(labelOf(node))} · ${node.line ? `line ${node.line}` : "link"} · ${summaryOf(node.outcome)}`;
      const reason = node.outcome.status === "skipped" ? [`${indent}${below}  ${node.outcome.reason}`] : [];
      return [row, ...reason, ...branches(node, indent + below)];
    });
  return [
    `References: ${count(files, "file")}, about ${tokens(characters)}${skipped ? `, ${skipped} skipped` : ""}`,
    ...roots.flatMap((root) => [show(root.path), ...branches(root, "")]),
  ].join("\n");
}

function summaryOf(outcome: Outcome): string {
  if (outcome.status === "included") return tokens(outcome.characters);
  return outcome.status === "skipped" ? "skipped" : "already included";
}

/** The paths whose text differs between two loads, or that only one of them has. */
export function changedPaths(before: readonly ContextFile[], after: readonly ContextFile[]): string[] {
  const byPath = (files: readonly ContextFile[]): Map<string, string> =>
    new Map(files.map(({ path, content }) => [path.replace(/#L[\dL,-]+$/, ""), path + content]));
  const [old, fresh] = [byPath(before), byPath(after)];
  return [...new Set([...old.keys(), ...fresh.keys()])].filter((path) => old.get(path) !== fresh.get(path));
}

export function listOf(paths: string[], show: Show): string {
  return paths.slice(0, 5).map(show).join(", ") + (paths.length > 5 ? ` and ${paths.length - 5} more` : "");
}

export interface Cost {
  /** The size of the conversation. Zero before its first request. */
  contextTokens: number;
  /** The length of all the context files, if the model takes them as a late message and so keeps its cache. */
  patchCharacters?: number;
  /** Dollars for a million input tokens. */
  price: number;
}

export function costOf({ contextTokens, patchCharacters, price }: Cost): string {
  if (contextTokens === 0) return "Nothing is cached yet, so this costs nothing.";
  const characters = patchCharacters ?? contextTokens * 4;
  const dollars = (characters / 4 / 1e6) * price;
  const amount = tokens(characters) + (dollars >= 0.005 ? ` ($${dollars.toFixed(2)})` : "");
  return patchCharacters === undefined
    ? `The next request loses the cache from there on: up to ${amount} are processed again.`
    : `The cache is kept, and the next request adds about ${amount}.`;
}

/** Pi's own estimate: four characters are a token. */
function tokens(characters: number): string {
  return count(Math.ceil(characters / 4), "token");
}

function count(amount: number, noun: string): string {
  return `${amount.toLocaleString("en-US")} ${noun}${amount === 1 ? "" : "s"}`;
}

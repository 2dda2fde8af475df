import { dirname } from "node:path";
import type { ContextFile } from "@pi-kin/prompt-sections";
import { type Project, realPath } from "@pi-kin/prompt-sections/project";
import { rangeOf, WHOLE } from "../finding/fragment.ts";
import { MAX_ENTRIES, type WalkBudget } from "../finding/listing.ts";
import { type Located, locate } from "../finding/locate.ts";
import { type Mention, outline } from "../finding/markdown.ts";
import { readingsOf } from "../finding/readings.ts";
import type { Gate, Request } from "../safety/gate.ts";
import { type Root, refusalOfLink } from "../safety/linked.ts";
import {
  concernAbout,
  holdsPrivateKey,
  isInProject,
  isUsersOwn,
  passesProjectLink,
  type Reach,
} from "../safety/reach.ts";
import type { Limits } from "../settings.ts";
import { type Excerpt, outlineOf, untaken } from "./excerpt.ts";
import { causeOf, readLines, stampOf } from "./read.ts";
import type { Node, Outcome } from "./tree.ts";

export interface LoadOptions {
  project: Project;
  agentDir: string;
  limits: Limits;
  gate: Gate;
}

export interface Loaded {
  roots: Node[];
  /** The context files that are links to what may not be sent. */
  withheld: ContextFile[];
  /** The paths that the result depends on, as they were. */
  stamps: Map<string, number>;
}

/** A file whose mentions are still to be followed. */
interface Holder {
  node: Node;
  /** The path that led to it, which may be a link. */
  named: string;
  mentions: Mention[];
  depth: number;
  reach: Reach;
}

interface Load extends LoadOptions {
  holders: Holder[];
  /** The real paths of the files that Pi loaded. */
  inContext: Set<string>;
  excerpts: Map<string, Excerpt>;
  stamps: Map<string, number>;
  left: WalkBudget & { files: number; bytes: number; mentions: number; parts: number };
}

/** One file that a reference names. */
interface Target {
  node: Node;
  named: string;
  fragments: string[];
  reach: Reach;
  request?: Request;
}

const MAX_DEPTH = 5;
const MAX_MENTIONS = 20_000;
const MAX_PARTS = 1000;
const REPEATED: Outcome = { status: "repeated" };

/** Follows the references of Pi's context files, level by level: the nearest ones get the room under the limits. */
export async function load(contextFiles: readonly Root[], options: LoadOptions): Promise<Loaded> {
  const { project, agentDir, limits, gate } = options;
  const roots: Node[] = [];
  const holders: Holder[] = [];
  const withheld: ContextFile[] = [];
  for (const file of contextFiles) {
    const node: Node = { path: file.path, line: 0, outcome: { status: "context" }, children: [] };
    roots.push(node);
    const reach = isUsersOwn(project, agentDir, file.path) ? "anything" : "project";
    const refusal = reach === "project" && (await refusalOfLink(project, gate, file));
    if (refusal) {
      withheld.push(file);
      node.children.push({ path: file.real, line: 0, outcome: { status: "skipped", ...refusal }, children: [] });
    } else holders.push({ node, named: file.real, mentions: outline(textOf(file, limits)).mentions, depth: 0, reach });
  }
  const state: Load = {
    ...options,
    holders,
    inContext: new Set(holders.map(({ named }) => named)),
    excerpts: new Map(),
    stamps: new Map(),
    left: {
      files: limits.maxFiles,
      bytes: limits.maxTotalBytes,
      entries: MAX_ENTRIES,
      mentions: MAX_MENTIONS,
      parts: MAX_PARTS,
    },
  };
  for (const holder of holders) await follow(state, holder); // The list grows on the way.
  return { roots, withheld, stamps: state.stamps };
}

/** Pi reads every context file as UTF-8, which garbles one saved as UTF-16. */
function textOf({ path, content }: ContextFile, limits: Limits): string {
  try {
    return content.includes("\0") ? readLines(path, limits.maxFileBytes).lines.join("\n") : content;
  } catch {
    return content;
  }
}

async function follow(state: Load, holder: Holder): Promise<void> {
  const bases = [...new Set([dirname(holder.node.path), dirname(holder.named), state.project.checkout])];
  const seen = new Set<string>();
  for (const mention of holder.mentions) {
    const { line } = mention;
    const skip = (path: string, reason: string): void =>
      void holder.node.children.push({ path, line, outcome: { status: "skipped", reason }, children: [] });
    if (state.left.mentions-- === 0) skip(holder.node.path, `only the first ${MAX_MENTIONS} @ signs are looked at`);
    if (state.left.mentions < 0) return;
    const found = locate(readingsOf(mention), bases, state.left);
    if (found.kind === "prose") continue;
    const key = found.kind === "file" ? `${found.path}#${found.fragments.at(-1)}` : found.path;
    if (seen.has(key)) continue;
    seen.add(key);
    if (found.kind === "missing") {
      for (const path of found.tried) watch(state, path);
      skip(found.path, found.tried.length > 1 ? "no such file, nor from the project's root" : "no such file");
      continue;
    }
    if (found.kind === "files") watch(state, found.folder);
    if (found.kind === "files" && found.problem) skip(found.path, found.problem);
    else await takeAll(state, holder, line, found);
  }
}

/** Takes the files of one reference, with one question to the user for all that need it. */
async function takeAll(
  state: Load,
  holder: Holder,
  line: number,
  found: Extract<Located, { kind: "file" | "files" }>,
): Promise<void> {
  const [paths, fragments] = found.kind === "file" ? [[found.path], found.fragments] : [found.files, []];
  const targets: Target[] = [];
  let room = state.left.files;
  for (const [index, named] of paths.entries()) {
    const real = realPath(named);
    const node: Node = { path: real, fragment: fragments.at(-1), line, outcome: REPEATED, children: [] };
    holder.node.children.push(node);
    if (state.inContext.has(real)) continue;
    const isNew = !state.excerpts.get(real)?.taken.size;
    if (isNew && room <= 0 && found.kind === "files") {
      // The pattern is the holder's own text, so pointing to it gives nothing away.
      const reason = `${paths.length - index} of its files are ${pastLimit(state, "maxFiles")}`;
      Object.assign(node, { path: found.path, outcome: { status: "skipped", reason, pointer: true } });
      break;
    }
    const denial = await state.gate.denial(real);
    if (denial) {
      node.outcome = { status: "skipped", ...denial };
      continue;
    }
    if (isNew) room--;
    const reach = holder.reach === "project" || passesProjectLink(state.project, named) ? "project" : holder.reach;
    const concern = isAllTaken(state.excerpts.get(real)) ? undefined : concernAbout(state.project, reach, real);
    targets.push({ node, named, fragments, reach, request: concern && { real, concern } });
  }
  const requests = targets.flatMap(({ request }) => request ?? []);
  if (requests.length > 0) await state.gate.seekApproval(holder.node.path, line, requests);
  for (const target of targets) target.node.outcome = await take(state, holder, target);
}

async function take(state: Load, holder: Holder, { node, named, fragments, reach, request }: Target): Promise<Outcome> {
  const { gate, left } = state;
  const skipped = (reason: string, pointer = false): Outcome => ({ status: "skipped", reason, pointer });
  const refusal = request && gate.refusal(request);
  if (refusal) return { status: "skipped", ...refusal };
  let excerpt = state.excerpts.get(node.path);
  if (isAllTaken(excerpt)) return REPEATED;
  if (holder.depth === MAX_DEPTH) return skipped(`references are followed only ${MAX_DEPTH} deep`, true);
  if (left.files <= 0 && !excerpt?.taken.size) return skipped(pastLimit(state, "maxFiles"), true);
  if (fragments.length > 0 && left.parts-- <= 0) return skipped(`only ${MAX_PARTS} headings and ranges are read`, true);
  try {
    watch(state, named);
    excerpt ??= { path: node.path, taken: new Set(), ...readLines(node.path, state.limits.maxFileBytes) };
  } catch (error) {
    return skipped(causeOf(error));
  }
  const file = excerpt;
  if (fragments.length > 0) state.excerpts.set(node.path, file); // Parsed once, even if this part is not taken.
  const range = fragments.length > 0 ? rangeOf(fragments, () => outlineOf(file).headings) : WHOLE;
  const isCut = !file.complete && (range ?? WHOLE).last > file.lines.length;
  if (isCut) return skipped(pastLimit(state, "maxFileBytes"), true);
  if (!range) return skipped("no such heading or line range");
  if (range.first > file.lines.length) return skipped(`the file ends at line ${file.lines.length}`);

  const indexes = untaken(file, range);
  if (indexes.length === 0) return REPEATED;
  const text = indexes.map((index) => file.lines[index]).join("\n");
  const bytes = Buffer.byteLength(text);
  if (bytes > left.bytes) return skipped(pastLimit(state, "maxTotalBytes"), true);
  // The whole file is judged, or a range could take a key without its first line.
  if (reach !== "anything" && !request && holdsPrivateKey(file.lines.join("\n"))) {
    const secret: Request = { real: node.path, concern: "looks like a secret" };
    await gate.seekApproval(holder.node.path, node.line, [secret]);
    const skip = gate.refusal(secret);
    if (skip) return { status: "skipped", ...skip };
  }

  left.bytes -= bytes;
  if (file.taken.size === 0) left.files--;
  state.excerpts.set(node.path, file);
  if (/[@＠]/.test(text)) {
    const isFresh = ({ line }: Mention): boolean =>
      line >= range.first && line <= range.last && !file.taken.has(line - 1);
    const isProjects = reach === "project" || isInProject(state.project, node.path);
    state.holders.push({
      node,
      named,
      mentions: outlineOf(file).mentions.filter(isFresh),
      depth: holder.depth + 1,
      reach: isProjects ? "project" : "all-but-secrets",
    });
  }
  for (const index of indexes) file.taken.add(index);
  return { status: "included", excerpt: file, characters: text.length };
}

function isAllTaken(excerpt: Excerpt | undefined): boolean {
  return !!excerpt?.complete && excerpt.taken.size === excerpt.lines.length;
}

function pastLimit({ limits }: Load, name: keyof Limits): string {
  return `past the limit of ${limits[name]} ${name === "maxFiles" ? "files" : "bytes"} (${name})`;
}

function watch({ stamps }: Load, path: string): void {
  if (!stamps.has(path)) stamps.set(path, stampOf(path));
}

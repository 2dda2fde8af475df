import { dirname } from "node:path";
import type { ContextFile } from "@pi-kin/prompt-sections";
import { isInside, type Project, realPath } from "@pi-kin/prompt-sections/project";
import type { Range } from "../finding/fragment.ts";
import type { WalkBudget } from "../finding/listing.ts";
import { type Located, locate } from "../finding/locate.ts";
import type { Outline } from "../finding/markdown.ts";
import { isMarkdown, type Mention, plainMentions } from "../finding/mentions.ts";
import { readingsOf } from "../finding/readings.ts";
import { lazy } from "../lazy.ts";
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
import { type Excerpt, untaken } from "./excerpt.ts";
import { causeOf, frontmatterOf, readLines, stampOf, type Text } from "./read.ts";
import { FOUND, type Found, type Node, type Outcome } from "./tree.ts";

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
  /** What later loads build on. */
  state: Load;
}

/** A file whose mentions are still to be followed. */
interface ReferringFile {
  node: Node;
  /** The path that led to it, which may be a link. */
  named: string;
  mentions: Mention[];
  depth: number;
  reach: Reach;
  /** Set when this is no file, but the place where some were found. */
  found?: Found;
}

export interface Load extends LoadOptions {
  referrers: ReferringFile[];
  /** The real paths of the files that Pi loaded. */
  inContext: Set<string>;
  excerpts: Map<string, Excerpt>;
  /** The files that an earlier load of this session has already counted against the limits. */
  counted: Set<string>;
  /** Every file that was read, so that none is read twice. */
  texts: Map<string, Text>;
  /** The paths that the result depends on, as they were. */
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

const markdownModule = lazy(() => import("../finding/markdown.ts"));
const fragmentModule = lazy(() => import("../finding/fragment.ts"));

const WHOLE: Range = { first: 1, last: Number.POSITIVE_INFINITY };
const MAX_DEPTH = 5;
const MAX_ENTRIES = 100_000;
const MAX_MENTIONS = 20_000;
const MAX_PARTS = 1000;
const REPEATED: Outcome = { status: "repeated" };

/** Loads the files that were found, then all references, level by level: the nearest get the room under the limits. */
export async function load(contextFiles: readonly Root[], found: Found[], options: LoadOptions): Promise<Loaded> {
  const { project, agentDir, limits, gate } = options;
  const roots: Node[] = [];
  const referrers: ReferringFile[] = [];
  const withheld: ContextFile[] = [];
  for (const file of contextFiles) {
    const node: Node = { path: file.path, line: 0, outcome: { status: "context" }, children: [] };
    roots.push(node);
    const reach = isUsersOwn(project, agentDir, file.path) ? "anything" : "project";
    const refusal = reach === "project" && (await refusalOfLink(project, gate, file));
    if (refusal) {
      withheld.push(file);
      node.children.push({ path: file.real, line: 0, outcome: { status: "skipped", ...refusal }, children: [] });
    } else
      referrers.push({ node, named: file.real, mentions: await mentionsIn(textOf(file, limits)), depth: 0, reach });
  }
  const state: Load = {
    ...options,
    referrers,
    inContext: new Set(referrers.map(({ named }) => named)),
    excerpts: new Map(),
    counted: new Set(),
    texts: new Map(),
    stamps: new Map(),
    left: { ...searchBudget(), files: limits.maxFiles, bytes: limits.maxTotalBytes },
  };
  return { roots: [...roots, ...(await follow(state, found))], withheld, state };
}

export function searchBudget(): Omit<Load["left"], "files" | "bytes"> {
  return { entries: MAX_ENTRIES, maxEntries: MAX_ENTRIES, mentions: MAX_MENTIONS, parts: MAX_PARTS };
}

/** Takes the files that were found, as if a reference named each, and then all references. Gives a root for each place. */
export async function follow(state: Load, places: Found[]): Promise<Node[]> {
  const roots: Node[] = [];
  for (const found of places) {
    const { path, files, folder, why } = found;
    const node: Node = { path, line: 0, outcome: { status: "context" }, why, children: [] };
    roots.push(node);
    watch(state, path);
    // The repository above a submodule is outside the project, and may still have files of its own.
    const staysInside = files.every((file) => isInside(folder, realPath(file)));
    const reach = found.isUsers ? "anything" : staysInside ? "all-but-secrets" : "project";
    const referrer: ReferringFile = { node, named: path, mentions: [], depth: -1, reach, found };
    await takeAll(state, referrer, FOUND, { kind: "files", path, files, folder });
  }
  for (const referrer of state.referrers) await followMentions(state, referrer); // The list grows on the way.
  return roots;
}

async function mentionsIn(markdown: string): Promise<Mention[]> {
  return plainMentions(markdown) ?? (await markdownModule()).outline(markdown).mentions;
}

async function outlineOf(excerpt: Excerpt): Promise<Outline> {
  excerpt.outline ??= (await markdownModule()).outline(isMarkdown(excerpt.path) ? excerpt.lines.join("\n") : "");
  return excerpt.outline;
}

/** Pi reads every context file as UTF-8, which garbles one saved as UTF-16. */
function textOf({ path, content }: ContextFile, limits: Limits): string {
  try {
    return content.includes("\0") ? readLines(path, limits.maxFileBytes).lines.join("\n") : content;
  } catch {
    return content;
  }
}

async function followMentions(state: Load, referrer: ReferringFile): Promise<void> {
  const bases = [...new Set([dirname(referrer.node.path), dirname(referrer.named), state.project.checkout])];
  const seen = new Set<string>();
  for (const mention of referrer.mentions) {
    const { line } = mention;
    const skip = (path: string, reason: string): void =>
      void referrer.node.children.push({ path, line, outcome: { status: "skipped", reason }, children: [] });
    if (state.left.mentions-- === 0) skip(referrer.node.path, `only the first ${MAX_MENTIONS} @ signs are looked at`);
    if (state.left.mentions < 0) return;
    const found = await locate(readingsOf(mention), bases, state.left);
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
    else await takeAll(state, referrer, line, found);
  }
}

/** Takes the files of one reference, with one question to the user for all that need it. */
async function takeAll(
  state: Load,
  referrer: ReferringFile,
  line: number,
  found: Extract<Located, { kind: "file" | "files" }>,
): Promise<void> {
  const [paths, fragments] = found.kind === "file" ? [[found.path], found.fragments] : [found.files, []];
  const targets: Target[] = [];
  let room = state.left.files;
  for (const [index, named] of paths.entries()) {
    const real = realPath(named);
    const node: Node = { path: real, fragment: fragments.at(-1), line, outcome: REPEATED, children: [] };
    referrer.node.children.push(node);
    if (state.inContext.has(real)) continue;
    const isNew = !state.excerpts.get(real)?.taken.size && !state.counted.has(real);
    if (isNew && room <= 0 && found.kind === "files") {
      // The pattern is the referring file's own text, so a pointer to it gives nothing away.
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
    const reach = referrer.reach === "project" || passesProjectLink(state.project, named) ? "project" : referrer.reach;
    const concern = isAllTaken(state.excerpts.get(real)) ? undefined : concernAbout(state.project, reach, real);
    targets.push({ node, named, fragments, reach, request: concern && { real, concern } });
  }
  const requests = targets.flatMap(({ request }) => request ?? []);
  if (requests.length > 0) await state.gate.seekApproval(referrer.node.path, line, requests);
  for (const target of targets) target.node.outcome = await take(state, referrer, target);
}

async function take(
  state: Load,
  referrer: ReferringFile,
  { node, named, fragments, reach, request }: Target,
): Promise<Outcome> {
  const { gate, left } = state;
  const skipped = (reason: string, pointer = false): Outcome => ({ status: "skipped", reason, pointer });
  const refusal = request && gate.refusal(request);
  if (refusal) return { status: "skipped", ...refusal };
  let excerpt = state.excerpts.get(node.path);
  if (isAllTaken(excerpt)) return REPEATED;
  if (referrer.depth === MAX_DEPTH) return skipped(`references are followed only ${MAX_DEPTH} deep`, true);
  const isCounted = state.counted.has(node.path);
  const isNew = !isCounted && !excerpt?.taken.size;
  if (isNew && left.files <= 0) return skipped(pastLimit(state, "maxFiles"), true);
  if (fragments.length > 0 && left.parts-- <= 0) return skipped(`only ${MAX_PARTS} headings and ranges are read`, true);
  try {
    watch(state, named);
    const text = state.texts.get(node.path) ?? readLines(node.path, state.limits.maxFileBytes);
    state.texts.set(node.path, text);
    excerpt ??= { path: node.path, taken: new Set(), ...text };
    if (referrer.found?.isRule) excerpt.frontmatter = frontmatterOf(text);
  } catch (error) {
    return skipped(causeOf(error));
  }
  const file = excerpt;
  if (fragments.length > 0) state.excerpts.set(node.path, file); // Parsed once, even if this part is not taken.
  const range = fragments.length > 0 ? await partOf(file, fragments) : WHOLE;
  const isCut = !file.complete && (range ?? WHOLE).last > file.lines.length;
  if (isCut) return skipped(pastLimit(state, "maxFileBytes"), true);
  if (!range) return skipped("no such heading or line range");
  if (range.first > file.lines.length) return skipped(`the file ends at line ${file.lines.length}`);

  const indexes = untaken(file, range);
  if (indexes.length === 0) return REPEATED;
  const text = indexes
    .slice(file.frontmatter)
    .map((index) => file.lines[index])
    .join("\n");
  const bytes = isCounted ? 0 : Buffer.byteLength(text);
  if (bytes > left.bytes) return skipped(pastLimit(state, "maxTotalBytes"), true);
  // The whole file is judged, or a range could take a key without its first line.
  if (reach !== "anything" && !request && holdsPrivateKey(file.lines.join("\n"))) {
    const secret: Request = { real: node.path, concern: "looks like a secret" };
    await gate.seekApproval(referrer.node.path, node.line, [secret]);
    const skip = gate.refusal(secret);
    if (skip) return { status: "skipped", ...skip };
  }

  left.bytes -= bytes;
  if (isNew) left.files--;
  state.excerpts.set(node.path, file);
  if (isMarkdown(referrer.found ? named : node.path) && /[@＠]/.test(text)) {
    const first = Math.max(range.first, (file.frontmatter ?? 0) + 1);
    const isFresh = ({ line }: Mention): boolean => line >= first && line <= range.last && !file.taken.has(line - 1);
    const mentions = file.outline?.mentions ?? (await mentionsIn(file.lines.join("\n")));
    const next = { node, named, depth: referrer.depth + 1, reach: reachOf(state, referrer, node.path, reach) };
    state.referrers.push({ ...next, mentions: mentions.filter(isFresh) });
  }
  for (const index of indexes) file.taken.add(index);
  return { status: "included", excerpt: file, characters: text.length };
}

async function partOf(excerpt: Excerpt, fragments: string[]): Promise<Range | undefined> {
  const { headings } = await outlineOf(excerpt);
  return (await fragmentModule()).rangeOf(fragments, headings);
}

/** What the references of a file may bring in, given the reach by which the file itself came. */
function reachOf({ project }: Load, { found }: ReferringFile, real: string, reach: Reach): Reach {
  if (found) return reach === "anything" && !isInProject(project, real) ? "anything" : "project";
  return reach === "project" || isInProject(project, real) ? "project" : "all-but-secrets";
}

export function isAllTaken(excerpt: Excerpt | undefined): boolean {
  return !!excerpt?.complete && excerpt.taken.size === excerpt.lines.length;
}

function pastLimit({ limits }: Load, name: keyof Limits): string {
  return `past the limit of ${limits[name]} ${name === "maxFiles" ? "files" : "bytes"} (${name})`;
}

function watch({ stamps }: Load, path: string): void {
  if (!stamps.has(path)) stamps.set(path, stampOf(path));
}

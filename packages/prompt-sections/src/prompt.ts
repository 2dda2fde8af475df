import type {
  ExtensionAPI,
  ExtensionContext,
  NormalizedBuildSystemPromptOptions,
} from "@earendil-works/pi-coding-agent";
import { inLayerOrder, LAYERS } from "./layers.ts";
import { asAttribute, asText, instructionsBlock, instructionsIn } from "./text.ts";

type Options = NormalizedBuildSystemPromptOptions;
type Source<T> = (ctx: ExtensionContext, options: Readonly<Options>) => T | Promise<T>;

export interface ContextFile {
  path: string;
  content: string;
}

const CONTEXT_START = "\n\n<project_context>\nProject-specific instructions and guidelines:";
const CONTEXT_END = "\n</project_context>";
const TAKEN_NAMES: readonly string[] = Object.values(LAYERS).flat();

/**
 * Adds a section to every prompt. `text` is asked before each run and must give the same bytes each time; an empty
 * text adds nothing. An inherited section stands inside `<project_context>`, so children get it from their parent.
 */
export function addSection(
  pi: ExtensionAPI,
  { name, layer, text }: { name: string; layer: "inherited" | "session"; text: Source<string | undefined> },
): void {
  if (!/^[a-z][a-z0-9_-]*$/.test(name)) {
    throw new Error(`"${name}" cannot name a section: use a-z, 0-9, _ and -, and start with a letter.`);
  }
  if (TAKEN_NAMES.includes(name)) {
    throw new Error(`The section name "${name}" is taken by Pi or the contract. Choose another.`);
  }
  if (layer === "inherited") {
    addContextFiles(pi, async (ctx, options) => {
      const content = await text(ctx, options);
      return content ? [{ path: name, content }] : [];
    });
    return;
  }
  if (layer !== "session") throw new Error(`A section's layer is "inherited" or "session", not "${layer}".`);
  editPrompt(pi, async (ctx, options) => {
    // `<cwd>` is what splitInherited finds the session layer by.
    const body = asText((await text(ctx, options)) ?? "", [name, "cwd"]);
    if (!body) return undefined;
    options.sections[name] = body;
    const block = `<${name}>\n${body}\n</${name}>`;
    return (forced) => (forced.includes(block) ? forced : `${forced}\n\n${block}`);
  });
}

/** Adds files to the end of `<project_context>`, the last section of the inherited layer. */
export function addContextFiles(pi: ExtensionAPI, source: Source<readonly ContextFile[]>): void {
  editPrompt(pi, async (ctx, options) => {
    const files = (await source(ctx, options)).map(({ path, content }) => ({
      path: asAttribute(path),
      content: asText(content),
    }));
    options.contextFiles.push(...files);
    return (forced) => {
      const present = new Set(instructionsIn(forced).map(({ path }) => path));
      const blocks = files.filter(({ path }) => !present.has(path)).map((file) => `\n\n${instructionsBlock(file)}`);
      const end = forced.lastIndexOf(CONTEXT_END.trim());
      if (end < 0 && blocks.length > 0) {
        const { inherited, rest } = splitInherited(forced);
        return inherited + CONTEXT_START + blocks.join("") + CONTEXT_END + rest;
      }
      const at = forced[end - 1] === "\n" ? end - 1 : end;
      return forced.slice(0, at) + blocks.join("") + forced.slice(at);
    };
  });
}

/** Puts Pi's tool list and guidelines after the inherited layer. Any number of packages may apply it. */
export function moveToolProse(pi: ExtensionAPI): void {
  pi.on("context_with_system", ({ messages }) => {
    // A message that joined the session before its first prompt comes before the head in Pi's transcript.
    const head = messages.find((message) => message.role === "system");
    const rest = messages.filter((message) => message !== head);
    if (!head?.sections) return undefined;
    // A section that only a later patch brings gets an empty place here, for models whose patches fold into the head.
    const names = messages.flatMap((message) => (message.role === "system" ? Object.keys(message.sections ?? {}) : []));
    const sections = Object.fromEntries(inLayerOrder(names).map((name) => [name, head.sections?.[name] ?? ""]));
    return { messages: [{ ...head, sections }, ...rest] };
  });
  editPrompt(pi, (_ctx, options) => (options.customPrompt ? undefined : moveForcedToolProse));
}

function moveForcedToolProse(forced: string): string {
  // Only Pi's own layout, with the docs right behind, is moved. That also makes a second pass do nothing.
  const start = forced.indexOf("\n\n<tools>\n");
  const docs = forced.indexOf("\n</rules>\n\n<docs>\n", start);
  if (start < 0 || docs < 0 || forced.lastIndexOf("<project_context>\n", docs) >= 0) return forced;
  const end = docs + "\n</rules>".length;
  const rest = forced.slice(0, start) + forced.slice(end);
  const cwd = rest.indexOf("\n</cwd>", splitInherited(rest).inherited.length);
  const at = cwd < 0 ? rest.length : cwd + "\n</cwd>".length;
  return rest.slice(0, at) + forced.slice(start, end) + rest.slice(at);
}

/**
 * Cuts a system text, as it is sent, after its inherited layer. A forced text with none of Pi's sections is
 * inherited whole.
 */
export function splitInherited(systemText: string): { inherited: string; rest: string } {
  const context = systemText.lastIndexOf(CONTEXT_END);
  const at = context >= 0 ? context + CONTEXT_END.length : sessionStart(systemText);
  return { inherited: systemText.slice(0, at), rest: systemText.slice(at) };
}

/** Walks back from `<cwd>` over Pi's own sections only: a user's prompt may have a `<rules>` or `<skills>` too. */
function sessionStart(text: string): number {
  let at = text.lastIndexOf("\n\n<cwd>\n");
  if (at < 0) return text.length;
  for (const [name, ending] of [
    ["model", "\n</model>"],
    ["skills", "</available_skills>\n</skills>"],
  ] as const) {
    const start = text.lastIndexOf(`\n\n<${name}>\n`, at);
    if (start >= 0 && text.endsWith(ending, at)) at = start;
  }
  return at;
}

/**
 * Runs `edit` on each run's prompt options. It may return the same edit for a forced text, which is applied once
 * every extension has had its turn, so load order does not matter.
 */
function editPrompt(
  pi: ExtensionAPI,
  edit: (ctx: ExtensionContext, options: Options) => ForcedEdit | Promise<ForcedEdit>,
): void {
  let pending: { options: Options; editForced: ForcedEdit } | undefined;
  pi.on("before_agent_start", async ({ systemPromptOptions: options }, ctx) => {
    pending = { options, editForced: await edit(ctx, options) };
  });
  function apply(): undefined {
    const forced = pending?.options.forceSystemPrompt;
    if (pending?.editForced && forced !== undefined) pending.options.forceSystemPrompt = pending.editForced(forced);
    pending = undefined;
  }
  pi.on("agent_start", apply);
  // A fork that starts before the session's first request has its prompt built with no `agent_start`.
  pi.on("context_with_system", apply);
}

type ForcedEdit = ((forced: string) => string) | undefined;

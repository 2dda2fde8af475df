// What each hosted provider would bill as read from its cache and written to it. docs/hosted-models.md has the rules
// and their sources. Four characters are one token, and every entry is on the machine that a request reaches.
import { createHash } from "node:crypto";
import type { Api, Bill, Request, Wire } from "./request.ts";

/** The smallest piece of a prompt at whose end an entry can be. */
interface Block {
  content: unknown;
  /** The request writes an entry that ends here. */
  writes?: boolean;
  /** The request looks for an entry that ends here. */
  reads?: boolean;
}

type Sent = Pick<Request, "api" | "body" | "headers">;

interface Rules {
  blocks(body: Wire): Block[];
  /** Requests share entries only within one scope. */
  scope?(request: Sent): unknown;
  minutes: number;
  minimumTokens: number;
  billsWrites: boolean;
}

const LOOKBACK = 20;
const MAX_MARKERS = 4;

const CLAUDE = { minutes: 5, minimumTokens: 1024, billsWrites: true };
const OPENAI = { blocks: openAIBlocks, minutes: 30, minimumTokens: 1024, billsWrites: true };

const RULES: Partial<Record<Api, Rules>> = {
  "anthropic-messages": { ...CLAUDE, blocks: anthropicBlocks },
  "bedrock-converse-stream": { ...CLAUDE, blocks: bedrockBlocks },
  "openai-responses": { ...OPENAI, scope: ({ body }) => body.prompt_cache_key },
  "openai-codex-responses": { ...OPENAI, scope: ({ headers }) => headers["session-id"] },
  "google-generative-ai": { blocks: geminiBlocks, minutes: 5, minimumTokens: 4096, billsWrites: false },
};

/**
 * One account's cache. A request's entries can be read only after `answered`, as its response begins. A hit renews
 * that entry alone, not the shorter ones inside it. `now` is in milliseconds.
 */
export function createBilling(now: () => number = Date.now): (request: Sent) => { bill: Bill; answered(): void } {
  const expiries = new Map<string, number>();
  return (request) => {
    const rules = RULES[request.api];
    if (!rules) throw new Error(`No provider's rules are known for ${request.api}.`);
    const all = prefixes([request.body.model, rules.scope?.(request)], rules.blocks(request.body));
    const ends = all.filter(({ tokens }) => tokens >= rules.minimumTokens);
    const hit = ends.findLast(({ reads, key }) => reads && (expiries.get(key) ?? 0) > now());
    const writes = ends.filter((end) => end.writes);
    const expiry = now() + rules.minutes * 60_000;
    const cached = hit?.tokens ?? 0;
    const written = rules.billsWrites ? Math.max(0, (writes.at(-1)?.tokens ?? 0) - cached) : 0;
    return {
      bill: { prompt: all.at(-1)?.tokens ?? 0, cached, written },
      answered() {
        for (const { key } of hit ? [hit, ...writes] : writes) expiries.set(key, expiry);
      },
    };
  };
}

/** For each block, a key and a length for the prompt up to its end. */
function prefixes(scope: unknown, blocks: Block[]): (Block & { key: string; tokens: number })[] {
  const hash = createHash("sha256").update(JSON.stringify(scope));
  let characters = 0;
  return blocks.map((block) => {
    const text = JSON.stringify(block.content) ?? "";
    characters += text.length;
    return { ...block, key: hash.update(text).copy().digest("base64"), tokens: Math.ceil(characters / 4) };
  });
}

/** Each marker looks at the last 20 positions, its own being the first. */
function withLookback(blocks: Block[], positions: number[]): Block[] {
  const markers = positions.filter((_, at) => blocks[at]?.writes);
  if (markers.length > MAX_MARKERS) throw new Error(`A request has ${markers.length} cache markers, and may have 4.`);
  return blocks.map((block, at) => {
    const position = positions[at] ?? 0;
    return { ...block, reads: markers.some((marker) => position <= marker && marker - position < LOOKBACK) };
  });
}

const asBlocks = (content: Wire): Wire[] =>
  typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []);

function anthropicBlocks({ tools = [], system, messages, thinking, output_config, tool_choice }: Wire): Block[] {
  const items: Wire[] = [
    ...tools,
    ...asBlocks(system),
    { thinking, output_config, tool_choice },
    ...messages.flatMap(({ content, ...message }: Wire) =>
      asBlocks(content).map((block) => ({ ...message, ...block })),
    ),
  ];
  let position = 0;
  // A run of calls is one position, and so is a run of results.
  const positions = items.map(({ type }, at) =>
    ["tool_use", "tool_result"].includes(type) && items[at - 1]?.type === type ? position : ++position,
  );
  const blocks = items.map(({ cache_control, ...content }) => ({ content, writes: Boolean(cache_control) }));
  return withLookback(blocks, positions);
}

function bedrockBlocks({ toolConfig, system = [], messages, additionalModelRequestFields }: Wire): Block[] {
  const items: Wire[] = [
    ...(toolConfig?.tools ?? []),
    ...system,
    { additionalModelRequestFields, toolChoice: toolConfig?.toolChoice },
    ...messages.flatMap(({ role, content }: Wire) => content.map((block: Wire) => ({ role, ...block }))),
  ];
  const blocks = items.flatMap((content, at) =>
    content.cachePoint ? [] : [{ content, writes: Boolean(items[at + 1]?.cachePoint) }],
  );
  return withLookback(blocks, [...blocks.keys()]);
}

/** GPT-5.6 and later. An entry ends with a user message, a run of tool outputs or the opening developer messages. */
function openAIBlocks({ reasoning, tools, instructions, input }: Wire): Block[] {
  const items: Wire[] = [{ role: "developer", effort: reasoning?.effort, tools, instructions }, ...input];
  const isOutput = (item: Wire): boolean => /call_output$/.test(item?.type);
  const opens = ({ role, type }: Wire): boolean =>
    ["developer", "system"].includes(role) || type === "additional_tools";
  const head = items.findIndex((item) => !opens(item)) - 1;
  const endings = [...items.keys()].filter(
    (at) => items[at].role === "user" || (isOutput(items[at]) && !isOutput(items[at + 1])),
  );
  return items.map((content, at) => ({
    content,
    writes: at === head || at === endings.at(-1),
    reads: at === head || endings.slice(-LOOKBACK - 1).includes(at),
  }));
}

/** Any common prefix of whole parts. Google promises none of it. */
function geminiBlocks({ tools, systemInstruction, contents }: Wire): Block[] {
  const parts = contents.flatMap(({ role, parts }: Wire) => parts.map((part: Wire) => ({ role, ...part })));
  return [{ tools, systemInstruction }, ...parts].map((content) => ({ content, writes: true, reads: true }));
}

export type Api =
  | "openai-completions"
  | "openai-responses"
  | "openai-codex-responses"
  | "anthropic-messages"
  | "bedrock-converse-stream"
  | "google-generative-ai"
  | "pi-messages";

/** In tokens. `prompt` includes the other two. */
export interface Bill {
  prompt: number;
  cached: number;
  written: number;
}

export interface Message {
  role: "system" | "user" | "assistant" | "tool";
  text: string;
  /** The tools that an assistant message calls. */
  calls: string[];
}

/** A request as Pi sent it, with the same view of it on every wire. */
export interface Request {
  index: number;
  api: Api;
  body: Wire;
  headers: Record<string, string | string[] | undefined>;
  /** The leading system text. */
  system: string;
  tools: string[];
  /** What follows the leading system text. Each tool result is a message. */
  messages: Message[];
  /** The last message's text. */
  last: string;
  /** Everything that the model reads, tool declarations first. */
  text: string;
  /** The most leading characters of `text` that an earlier request to the same model had. */
  cached: number;
  /** What the answer said of the prompt. */
  bill?: Bill;
  /** By `performance.now()`. */
  receivedAt: number;
  answeredAt?: number;
}

// biome-ignore lint/suspicious/noExplicitAny: JSON from several wire formats, which tests look into freely.
export type Wire = any;

export function readConversation(body: Wire): Pick<Request, "system" | "tools" | "messages" | "last"> {
  const items: Wire[] = body.messages ?? body.input ?? body.contents ?? body.context.messages;
  const added = items.filter(({ type }) => type === "additional_tools");
  const messages = items.filter((item) => !added.includes(item) && !item.output_config).flatMap(readMessage);
  const system = body.system ?? body.systemInstruction?.parts;
  const leading = system === undefined && messages[0]?.role === "system" ? messages.shift()?.text : undefined;
  const tools = [body.toolConfig, body, body.context?.messages[0], ...added]
    .flatMap((holder) => holder?.tools ?? holder?.toolsAdded ?? [])
    .flatMap((tool) => tool.functionDeclarations ?? tool);
  return {
    system: leading ?? textOf(system),
    tools: tools.map((tool) => (tool.function ?? tool.toolSpec ?? tool).name),
    messages,
    last: messages.at(-1)?.text ?? "",
  };
}

const ROLES: Record<string, Message["role"]> = { developer: "system", model: "assistant", toolResult: "tool" };

function readMessage(message: Wire): Message[] {
  if (message.type === "function_call") return [{ role: "assistant", text: "", calls: [message.name] }];
  if (message.type === "function_call_output") return [{ role: "tool", text: textOf(message.output), calls: [] }];
  if (!message.role) return [];
  const content = message.content ?? message.parts;
  const blocks: Wire[] = Array.isArray(content) ? content : [];
  const results = blocks.flatMap((block): Message[] => {
    const result = block.type === "tool_result" ? block : (block.toolResult ?? block.functionResponse?.response);
    return result ? [{ role: "tool", text: textOf(result.content ?? result.output ?? result.error), calls: [] }] : [];
  });
  const calls = [
    ...blocks.flatMap(
      (block) => (/^tool(_use|Call)$/.test(block.type) ? block : (block.toolUse ?? block.functionCall))?.name ?? [],
    ),
    ...(message.tool_calls ?? []).map((call: Wire) => call.function.name),
  ];
  const text = textOf(content);
  if (results.length > 0 && !text) return results;
  return [...results, { role: ROLES[message.role] ?? message.role, text, calls }];
}

function textOf(content: Wire): string {
  return Array.isArray(content)
    ? content.flatMap((block) => (block.thought ? [] : (block.text ?? []))).join("\n")
    : (content ?? "");
}

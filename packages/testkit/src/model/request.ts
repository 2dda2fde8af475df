export type Api = "openai-completions" | "openai-responses" | "anthropic-messages";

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
  /** By `performance.now()`. */
  receivedAt: number;
  answeredAt?: number;
}

// biome-ignore lint/suspicious/noExplicitAny: JSON from three wire formats, which tests look into freely.
export type Wire = any;

export function readConversation(body: Wire): Pick<Request, "system" | "tools" | "messages" | "last"> {
  const messages: Message[] = (body.messages ?? body.input).flatMap(readMessage);
  const leading = body.system === undefined && messages[0]?.role === "system" ? messages.shift()?.text : undefined;
  return {
    system: leading ?? textOf(body.system),
    tools: (body.tools ?? []).map((tool: Wire) => tool.name ?? tool.function.name),
    messages,
    last: messages.at(-1)?.text ?? "",
  };
}

function readMessage(message: Wire): Message[] {
  if (message.type === "function_call") return [{ role: "assistant", text: "", calls: [message.name] }];
  if (message.type === "function_call_output") return [{ role: "tool", text: textOf(message.output), calls: [] }];
  if (!message.role) return [];
  const blocks: Wire[] = Array.isArray(message.content) ? message.content : [];
  const results = blocks
    .filter((block) => block.type === "tool_result")
    .map((block): Message => ({ role: "tool", text: textOf(block.content), calls: [] }));
  const calls = [
    ...blocks.filter((block) => block.type === "tool_use").map((block) => block.name),
    ...(message.tool_calls ?? []).map((call: Wire) => call.function.name),
  ];
  const text = textOf(message.content);
  if (results.length > 0 && !text) return results;
  return [...results, { role: message.role === "developer" ? "system" : message.role, text, calls }];
}

function textOf(content: Wire): string {
  return Array.isArray(content) ? content.flatMap((block) => block.text ?? []).join("\n") : (content ?? "");
}

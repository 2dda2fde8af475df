import type { Api } from "./request.ts";

/** One whole answer, ready to be streamed. */
export interface Answer {
  id: string;
  model: string;
  text?: string;
  reasoning?: string;
  calls: { id: string; name: string; json: string }[];
  /** `prompt` includes `cached`. */
  usage: { prompt: number; cached: number; output: number };
}

type Event = { type?: string } & Record<string, unknown>;

export const WIRES: Record<Api, { path: string; events(answer: Answer): Event[] }> = {
  "openai-completions": { path: "/chat/completions", events: completions },
  "openai-responses": { path: "/responses", events: responses },
  "anthropic-messages": { path: "/messages", events: anthropic },
};

/** The answer to a chat completion that was not asked for as a stream. */
export function completion({ id, model, text = "", usage }: Answer): object {
  const choices = [{ index: 0, message: { role: "assistant", content: text }, finish_reason: "stop" }];
  return { id, model, choices, usage: { prompt_tokens: usage.prompt, completion_tokens: usage.output } };
}

function completions({ id, model, text, reasoning, calls, usage }: Answer): Event[] {
  const chunk = (delta: object, finish_reason: string | null = null): Event => ({
    id,
    model,
    choices: [{ index: 0, delta, finish_reason }],
  });
  const tool_calls = calls.map((call, index) => ({
    index,
    id: call.id,
    type: "function",
    function: { name: call.name, arguments: call.json },
  }));
  const totals = {
    prompt_tokens: usage.prompt,
    completion_tokens: usage.output,
    prompt_tokens_details: { cached_tokens: usage.cached },
  };
  return [
    chunk({ role: "assistant", reasoning_content: reasoning }),
    chunk({ content: text, tool_calls }),
    { ...chunk({}, calls.length > 0 ? "tool_calls" : "stop"), usage: totals },
  ];
}

function responses({ id, text, reasoning, calls, usage }: Answer): Event[] {
  const summary = [{ type: "summary_text", text: reasoning }];
  const content = [{ type: "output_text", text, annotations: [] }];
  const output = [
    ...(reasoning ? [{ type: "reasoning", id: `rs_${id}`, summary, encrypted_content: `sealed-${id}` }] : []),
    ...(text ? [{ type: "message", id: `msg_${id}`, role: "assistant", status: "completed", content }] : []),
    ...calls.map(({ id, name, json }) => ({
      type: "function_call",
      id: `fc_${id}`,
      call_id: id,
      name,
      arguments: json,
    })),
  ];
  const totals = {
    input_tokens: usage.prompt,
    output_tokens: usage.output,
    total_tokens: usage.prompt + usage.output,
    input_tokens_details: { cached_tokens: usage.cached },
  };
  return [
    { type: "response.created", response: { id } },
    ...output.flatMap((item, output_index) => [
      { type: "response.output_item.added", output_index, item },
      { type: "response.output_item.done", output_index, item },
    ]),
    { type: "response.completed", response: { id, status: "completed", output, usage: totals } },
  ];
}

function anthropic({ id, model, text, reasoning, calls, usage }: Answer): Event[] {
  const blocks: [start: object, ...deltas: object[]][] = [];
  if (reasoning) {
    blocks.push([
      { type: "thinking", thinking: "" },
      { type: "thinking_delta", thinking: reasoning },
      { type: "signature_delta", signature: `signed-${id}` },
    ]);
  }
  if (text)
    blocks.push([
      { type: "text", text: "" },
      { type: "text_delta", text },
    ]);
  for (const { id, name, json } of calls) {
    blocks.push([
      { type: "tool_use", id, name, input: {} },
      { type: "input_json_delta", partial_json: json },
    ]);
  }
  const totals = { input_tokens: usage.prompt - usage.cached, cache_read_input_tokens: usage.cached, output_tokens: 0 };
  return [
    { type: "message_start", message: { id, model, role: "assistant", content: [], usage: totals } },
    ...blocks.flatMap(([content_block, ...deltas], index) => [
      { type: "content_block_start", index, content_block },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ]),
    {
      type: "message_delta",
      delta: { stop_reason: calls.length > 0 ? "tool_use" : "end_turn" },
      usage: { output_tokens: usage.output },
    },
    { type: "message_stop" },
  ];
}

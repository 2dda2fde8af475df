// A 22 MB GGUF model with seeded random weights. It ends its turn at once, but llama-server tokenizes, prefills and
// caches for it as for any other.
import { ARRAY, F32, FALSE, I32, STRING, type Tensor, TOKEN, U32, type Value, writeGguf } from "./gguf.ts";

const WIDTH = 32;
const END_OF_TURN = 2;

export const CONTEXT_TOKENS = 131_072;

/** A `hybrid` model has a recurrent layer, so the server can rewind its cache only to a checkpoint. */
export type ModelKind = "attention" | "hybrid";

export function writeRandomModel(file: string, kind: ModelKind): Promise<void> {
  const tokens = vocabulary();
  return writeGguf(file, metadataOf(tokens, kind), tensorsOf(tokens.size, kind));
}

/** SentencePiece merges neighbouring pieces, so every piece must be two shorter ones joined. */
function vocabulary(): Map<string, number> {
  const tokens = new Map([["<unk>", TOKEN.unknown]]);
  for (const piece of ["<s>", "<|im_end|>", "<|im_start|>"]) tokens.set(piece, TOKEN.control);
  for (const tag of ["think", "tool_call", "tool_response"]) {
    tokens.set(`<${tag}>`, TOKEN.userDefined).set(`</${tag}>`, TOKEN.userDefined);
  }
  for (let byte = 0; byte < 256; byte++)
    tokens.set(`<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`, TOKEN.byte);
  const ascii = `▁${String.fromCharCode(...Array.from({ length: 94 }, (_, index) => 33 + index))}`;
  // The alphabet of the pieces of one, two, three and four characters.
  for (const [index, alphabet] of [ascii, ascii, "▁abcdefghijklmnopqrstuvwxyz", "▁etaoinsrlcdhup"].entries()) {
    let pieces = [""];
    for (let length = 0; length <= index; length++)
      pieces = pieces.flatMap((head) => [...alphabet].map((c) => head + c));
    for (const piece of pieces) tokens.set(piece, TOKEN.normal);
  }
  return tokens;
}

function metadataOf(tokens: Map<string, number>, kind: ModelKind): Record<string, Value> {
  const pieces = [...tokens.keys()];
  // llama.cpp takes a layer with no key heads for a recurrent one.
  const [architecture, keyHeads] = kind === "hybrid" ? ["lfm2", [0, 1]] : ["llama", [1]];
  const sizes = {
    context_length: U32(CONTEXT_TOKENS),
    embedding_length: U32(WIDTH),
    feed_forward_length: U32(WIDTH),
    block_count: U32(keyHeads.length),
    "attention.head_count": U32(1),
    "attention.head_count_kv": ARRAY(keyHeads.map(I32)),
    "attention.layer_norm_rms_epsilon": F32(1e-5),
    ...(kind === "hybrid" && { "shortconv.l_cache": U32(3) }),
  };
  return {
    "general.architecture": STRING(architecture),
    "general.name": STRING("random"),
    ...Object.fromEntries(Object.entries(sizes).map(([key, value]) => [`${architecture}.${key}`, value])),
    "tokenizer.ggml.model": STRING("llama"),
    "tokenizer.ggml.tokens": ARRAY(pieces.map(STRING)),
    "tokenizer.ggml.scores": ARRAY(pieces.map((piece) => F32(piece.length === 3 ? 0 : piece.length))),
    "tokenizer.ggml.token_type": ARRAY([...tokens.values()].map(I32)),
    "tokenizer.ggml.unknown_token_id": U32(0),
    "tokenizer.ggml.bos_token_id": U32(1),
    "tokenizer.ggml.eos_token_id": U32(END_OF_TURN),
    "tokenizer.ggml.add_bos_token": FALSE,
    "tokenizer.ggml.add_space_prefix": FALSE,
  };
}

function tensorsOf(vocabularySize: number, kind: ModelKind): Tensor[] {
  let state = 1;
  const random = (): number => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return (state / 2 ** 32 - 0.5) * 0.04;
  };
  const tensor = (name: string, shape: number[], fill: (index: number) => number = random): Tensor => ({
    name,
    shape,
    type: "F32",
    data: () => Buffer.from(new Float32Array(shape.reduce((a, b) => a * b)).map((_, index) => fill(index)).buffer),
  });
  const norms = (...names: string[]): Tensor[] => names.map((name) => tensor(name, [WIDTH], () => 1));
  const squares = (...names: string[]): Tensor[] => names.map((name) => tensor(name, [WIDTH, WIDTH]));
  const attention = squares("attn_q", "attn_k", "attn_v", "attn_output");
  const recurrent = [
    tensor("shortconv.conv", [3, WIDTH]),
    tensor("shortconv.in_proj", [WIDTH, 3 * WIDTH]),
    ...squares("shortconv.out_proj"),
  ];
  const layers = kind === "hybrid" ? [recurrent, [...attention, ...norms("attn_q_norm", "attn_k_norm")]] : [attention];
  const everyLayer = [...norms("attn_norm", "ffn_norm"), ...squares("ffn_gate", "ffn_up", "ffn_down")];
  return [
    // Dimension 0 is always 1 and only the end of turn reads it, so that token wins whatever the sampler.
    tensor("token_embd", [WIDTH, vocabularySize], (index) => (index % WIDTH ? random() : 1)),
    tensor("output", [WIDTH, vocabularySize], (index) => (index === END_OF_TURN * WIDTH ? 10 : random())),
    ...norms(kind === "hybrid" ? "token_embd_norm" : "output_norm"),
    ...layers.flatMap((own, at) =>
      [...everyLayer, ...own].map((part) => ({ ...part, name: `blk.${at}.${part.name}` })),
    ),
  ];
}

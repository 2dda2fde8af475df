// A 22 MB GGUF model with seeded random weights. It ends its turn at once, but llama-server tokenizes, prefills and
// caches for it as for any other.

const WIDTH = 32;
const ALIGNMENT = 32;
const END_OF_TURN = 2;
const TOKEN = { normal: 1, unknown: 2, control: 3, userDefined: 4, byte: 6 };

export const CONTEXT_TOKENS = 131_072;

/** A GGUF metadata value: its type's id, and its little-endian bytes. */
type Value = [type: number, bytes: Buffer];
type Tensor = [name: string, shape: number[], fill: (index: number) => number];

const u32 = (value: number): Buffer => Buffer.from(Uint32Array.of(value).buffer);
const u64 = (value: number): Buffer => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const text = (value: string): Buffer => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);
const padded = (bytes: Buffer): Buffer => Buffer.concat([bytes], Math.ceil(bytes.length / ALIGNMENT) * ALIGNMENT);

const U32 = (value: number): Value => [4, u32(value)];
const I32 = (value: number): Value => [5, u32(value)];
const F32 = (value: number): Value => [6, Buffer.from(Float32Array.of(value).buffer)];
const FALSE: Value = [7, Buffer.of(0)];
const STRING = (value: string): Value => [8, text(value)];
const ARRAY = (items: Value[]): Value => [
  9,
  Buffer.concat([u32(items[0]?.[0] ?? 0), u64(items.length), ...items.map(([, bytes]) => bytes)]),
];

export function makeModel(): Buffer {
  const tokens = vocabulary();
  const metadata = Object.entries(metadataOf(tokens));
  const tensors = tensorsOf(tokens.size);
  const header = [Buffer.from("GGUF"), u32(3), u64(tensors.length), u64(metadata.length)];
  for (const [key, [type, bytes]] of metadata) header.push(text(key), u32(type), bytes);
  let offset = 0;
  const data = tensors.map(([name, shape, fill]) => {
    header.push(text(`${name}.weight`), u32(shape.length), ...shape.map(u64), u32(0 /* F32 */), u64(offset));
    const weights = new Float32Array(shape.reduce((a, b) => a * b)).map((_, index) => fill(index));
    const bytes = padded(Buffer.from(weights.buffer));
    offset += bytes.length;
    return bytes;
  });
  return Buffer.concat([padded(Buffer.concat(header)), ...data]);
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

function metadataOf(tokens: Map<string, number>): Record<string, Value> {
  const pieces = [...tokens.keys()];
  return {
    "general.architecture": STRING("llama"),
    "general.name": STRING("rig"),
    "llama.context_length": U32(CONTEXT_TOKENS),
    "llama.embedding_length": U32(WIDTH),
    "llama.feed_forward_length": U32(WIDTH),
    "llama.block_count": U32(1),
    "llama.attention.head_count": U32(1),
    "llama.attention.head_count_kv": U32(1),
    "llama.attention.layer_norm_rms_epsilon": F32(1e-5),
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

function tensorsOf(vocabularySize: number): Tensor[] {
  let state = 1;
  const random = (): number => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return (state / 2 ** 32 - 0.5) * 0.04;
  };
  const norms = ["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"];
  const squares = ["ffn_gate", "ffn_up", "ffn_down", "attn_q", "attn_k", "attn_v", "attn_output"];
  return [
    // Dimension 0 is always 1 and only the end of turn reads it, so that token wins whatever the sampler.
    ["token_embd", [WIDTH, vocabularySize], (index) => (index % WIDTH ? random() : 1)],
    ["output", [WIDTH, vocabularySize], (index) => (index === END_OF_TURN * WIDTH ? 10 : random())],
    ...norms.map((name): Tensor => [name, [WIDTH], () => 1]),
    ...squares.map((name): Tensor => [`blk.0.${name}`, [WIDTH, WIDTH], random]),
  ];
}

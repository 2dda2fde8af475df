// Turns SmolLM3 as Hugging Face keeps it (safetensors, in bfloat16) into a GGUF file with the same weights.
import { createReadStream, readFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { ARRAY, F32, FALSE, I32, STRING, type Tensor, TOKEN, U32, type Value, writeGguf } from "./gguf.ts";

interface Config {
  max_position_embeddings: number;
  hidden_size: number;
  intermediate_size: number;
  num_hidden_layers: number;
  num_attention_heads: number;
  num_key_value_heads: number;
  rms_norm_eps: number;
  rope_theta: number;
  bos_token_id: number;
  eos_token_id: number;
}

interface Tokenizer {
  model: { vocab: Record<string, number>; merges: (string | string[])[] };
  added_tokens: { id: number; content: string; special: boolean }[];
}

/** A tensor's entry in the header of a safetensors file. */
interface Stored {
  dtype: string;
  shape: number[];
  data_offsets: [number, number];
}

const NAMES: Record<string, string> = {
  embed_tokens: "token_embd",
  norm: "output_norm",
  input_layernorm: "attn_norm",
  post_attention_layernorm: "ffn_norm",
  q_proj: "attn_q",
  k_proj: "attn_k",
  v_proj: "attn_v",
  o_proj: "attn_output",
  gate_proj: "ffn_gate",
  up_proj: "ffn_up",
  down_proj: "ffn_down",
};

/** `folder` holds config.json, tokenizer.json and the shards. */
export async function convertSmolLM3(folder: string, shards: string[], file: string): Promise<void> {
  const read = (name: string) => JSON.parse(readFileSync(join(folder, name), "utf8"));
  const config: Config = read("config.json");
  const tensors = await Promise.all(shards.map((shard) => tensorsIn(join(folder, shard), config)));
  await writeGguf(file, metadataOf(config, read("tokenizer.json")), tensors.flat());
}

function metadataOf(config: Config, { model, added_tokens }: Tokenizer): Record<string, Value> {
  const tokens: { piece: string; type: number }[] = [];
  for (const [piece, id] of Object.entries(model.vocab)) tokens[id] = { piece, type: TOKEN.normal };
  for (const { id, content, special } of added_tokens)
    tokens[id] = { piece: content, type: special ? TOKEN.control : TOKEN.userDefined };
  return {
    "general.architecture": STRING("smollm3"),
    "general.name": STRING("SmolLM3-3B"),
    "smollm3.context_length": U32(config.max_position_embeddings),
    "smollm3.embedding_length": U32(config.hidden_size),
    "smollm3.feed_forward_length": U32(config.intermediate_size),
    "smollm3.block_count": U32(config.num_hidden_layers),
    "smollm3.attention.head_count": U32(config.num_attention_heads),
    "smollm3.attention.head_count_kv": U32(config.num_key_value_heads),
    "smollm3.attention.layer_norm_rms_epsilon": F32(config.rms_norm_eps),
    "smollm3.rope.freq_base": F32(config.rope_theta),
    "tokenizer.ggml.model": STRING("gpt2"),
    // llama.cpp's name for the way in which this tokenizer splits text before merging.
    "tokenizer.ggml.pre": STRING("smaug-bpe"),
    "tokenizer.ggml.tokens": ARRAY(tokens.map(({ piece }) => STRING(piece))),
    "tokenizer.ggml.token_type": ARRAY(tokens.map(({ type }) => I32(type))),
    "tokenizer.ggml.merges": ARRAY(model.merges.map((merge) => STRING([merge].flat().join(" ")))),
    "tokenizer.ggml.bos_token_id": U32(config.bos_token_id),
    "tokenizer.ggml.eos_token_id": U32(config.eos_token_id),
    "tokenizer.ggml.add_bos_token": FALSE,
  };
}

/** A safetensors file is the length of its header, that header in JSON, and the data. */
async function tensorsIn(shard: string, config: Config): Promise<Tensor[]> {
  const slice = (start: number, end: number): Promise<Buffer> =>
    buffer(createReadStream(shard, { start, end: end - 1, highWaterMark: 2 ** 24 }));
  const dataAt = 8 + Number((await slice(0, 8)).readBigUInt64LE());
  const { __metadata__, ...stored }: Record<string, Stored> = JSON.parse(`${await slice(8, dataAt)}`);
  const rotatedHeads: Record<string, number> = {
    attn_q: config.num_attention_heads,
    attn_k: config.num_key_value_heads,
  };
  return Object.entries(stored).map(([key, { dtype, shape, data_offsets }]): Tensor => {
    const kind = NAMES[key.split(".").at(-2) ?? ""];
    if (!kind || dtype !== "BF16") throw new Error(`${shard} is not SmolLM3 in bfloat16: it has ${key} as ${dtype}.`);
    const layer = /layers\.(\d+)/.exec(key)?.[1];
    const isVector = shape.length === 1;
    return {
      name: layer ? `blk.${layer}.${kind}` : kind,
      shape: shape.toReversed(),
      type: isVector ? "F32" : "BF16",
      async data() {
        const bytes = await slice(dataAt + data_offsets[0], dataAt + data_offsets[1]);
        const heads = rotatedHeads[kind];
        return isVector ? widened(bytes) : heads ? pairedRows(bytes, shape[0] ?? 0, heads) : bytes;
      },
    };
  });
}

/** A bfloat16 is the upper half of a float32. */
function widened(bytes: Buffer): Buffer {
  return Buffer.from(
    Uint32Array.from({ length: bytes.length / 2 }, (_, at) => bytes.readUInt16LE(at * 2) << 16).buffer,
  );
}

/** Hugging Face keeps the rows that rotate together half a head apart, and llama.cpp keeps them next to each other. */
function pairedRows(bytes: Buffer, rows: number, heads: number): Buffer {
  const [rowBytes, perHead] = [bytes.length / rows, rows / heads];
  const source = (row: number): number => row - (row % perHead) + ((row % perHead) >> 1) + (row % 2) * (perHead / 2);
  return Buffer.concat(
    Array.from({ length: rows }, (_, row) => bytes.subarray(source(row) * rowBytes, (source(row) + 1) * rowBytes)),
  );
}

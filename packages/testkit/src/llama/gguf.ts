// Writes GGUF version 3, the file format of llama.cpp's models.
import { createWriteStream } from "node:fs";
import { rename } from "node:fs/promises";
import { pipeline } from "node:stream/promises";

const ALIGNMENT = 32;
const ELEMENTS = { F32: { id: 0, bytes: 4 }, BF16: { id: 30, bytes: 2 } };

export const TOKEN = { normal: 1, unknown: 2, control: 3, userDefined: 4, byte: 6 };

/** A metadata value: its type's id, and its little-endian bytes. */
export type Value = [type: number, bytes: Buffer];

export interface Tensor {
  name: string;
  /** The length of a row first. */
  shape: number[];
  type: keyof typeof ELEMENTS;
  /** Called when the tensor's turn comes, so that only one is in memory. */
  data(): Buffer | Promise<Buffer>;
}

const u32 = (value: number): Buffer => Buffer.from(Uint32Array.of(value).buffer);
const u64 = (value: number): Buffer => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const text = (value: string): Buffer => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);
const padding = (length: number): number => (ALIGNMENT - (length % ALIGNMENT)) % ALIGNMENT;

export const U32 = (value: number): Value => [4, u32(value)];
export const I32 = (value: number): Value => [5, u32(value)];
export const F32 = (value: number): Value => [6, Buffer.from(Float32Array.of(value).buffer)];
export const FALSE: Value = [7, Buffer.of(0)];
export const STRING = (value: string): Value => [8, text(value)];
export const ARRAY = (items: Value[]): Value => [
  9,
  Buffer.concat([u32(items[0]?.[0] ?? 0), u64(items.length), ...items.map(([, bytes]) => bytes)]),
];

/** The file appears only once it is whole. */
export async function writeGguf(file: string, metadata: Record<string, Value>, tensors: Tensor[]): Promise<void> {
  async function* parts(): AsyncGenerator<Buffer> {
    for (const part of [() => headerOf(metadata, tensors), ...tensors.map((tensor) => tensor.data)]) {
      const bytes = await part();
      yield* [bytes, Buffer.alloc(padding(bytes.length))];
    }
  }
  const partial = `${file}.${process.pid}`;
  await pipeline(parts, createWriteStream(partial));
  await rename(partial, file);
}

function headerOf(metadata: Record<string, Value>, tensors: Tensor[]): Buffer {
  const entries = Object.entries(metadata);
  const header = [Buffer.from("GGUF"), u32(3), u64(tensors.length), u64(entries.length)];
  for (const [key, [type, bytes]] of entries) header.push(text(key), u32(type), bytes);
  let offset = 0;
  for (const { name, shape, type } of tensors) {
    header.push(text(`${name}.weight`), u32(shape.length), ...shape.map(u64), u32(ELEMENTS[type].id), u64(offset));
    const length = shape.reduce((a, b) => a * b, ELEMENTS[type].bytes);
    offset += length + padding(length);
  }
  return Buffer.concat(header);
}

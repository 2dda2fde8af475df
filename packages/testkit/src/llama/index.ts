export { findLlama, type LlamaProgram, WORK } from "./install.ts";
export { type Llama, type Prefill, startLlama, type Template } from "./server.ts";

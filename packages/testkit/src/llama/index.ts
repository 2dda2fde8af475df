export { findLlama, type LlamaProgram, smolLM3, WORK } from "./install.ts";
export type { ModelKind } from "./model.ts";
export { type LlamaProcess, serve } from "./process.ts";
export { type Llama, type Prefill, startLlama, TEMPLATES, type Template } from "./server.ts";

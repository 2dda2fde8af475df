import { getModel } from "@earendil-works/pi-ai/compat";
import type { Api } from "./model/request.ts";
import type { SceneOptions } from "./scene.ts";

/** A model of Pi's catalogue for each wire that the scripted model can bill. */
export const HOSTED = {
  Anthropic: getModel("anthropic", "claude-sonnet-4-6"),
  Bedrock: getModel("amazon-bedrock", "anthropic.claude-sonnet-4-6"),
  OpenAI: getModel("openai", "gpt-6.1-sol"),
  Codex: getModel("openai-codex", "gpt-6.1-sol"),
  Gemini: getModel("google", "gemini-3.1-pro-preview"),
};

/** Gives the scripted model a hosted one's wire, features, prices and caching rules. */
export function hosted(host: keyof typeof HOSTED, changes: object = {}): SceneOptions {
  const { api, name, cost, compat, thinkingLevelMap, promptCache } = HOSTED[host];
  const modelConfig = { name, cost, compat, thinkingLevelMap, promptCache, contextWindow: 1_000_000, ...changes };
  return { api: api as Api, modelConfig, billed: true };
}

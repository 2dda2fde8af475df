import { localServer } from "@pi-kin/prompt-sections/project";
import { DEFAULTS, forProvider, type Settings } from "../settings.ts";

/** Runs in one pool share its slots. */
export interface Pool {
  key: string;
  slots: number;
  /** A local server: `key` is its address, and the parent's own turns count too. */
  exclusive: boolean;
}

/** Servers that batch many conversations over one shared cache, by the name that they give in `/v1/models`. */
const SERVES_MANY = ["vllm", "sglang"];

export function poolFor(
  model: { provider: string; baseUrl: string; id?: string },
  { maxConcurrent }: Settings,
  serverName = "",
): Pool {
  const slots = forProvider(maxConcurrent, model.provider);
  const ownLimit = typeof maxConcurrent === "object" && model.provider in maxConcurrent;
  if (slots) return { key: ownLimit ? model.provider : "*", slots, exclusive: false };
  const server = !SERVES_MANY.includes(serverName) && localServer(model);
  return server
    ? { key: server, slots: 1, exclusive: true }
    : { key: "*", slots: DEFAULTS.maxConcurrent, exclusive: false };
}

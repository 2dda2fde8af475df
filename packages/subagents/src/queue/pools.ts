import { BlockList, isIP } from "node:net";
import { lazy } from "../lazy.ts";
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
/** A local Ollama only passes these on. */
const OLLAMA_CLOUD = /[:-]cloud$/;

export function poolFor(
  model: { provider: string; baseUrl: string; id?: string },
  { maxConcurrent }: Settings,
  serverName = "",
): Pool {
  const slots = forProvider(maxConcurrent, model.provider);
  const ownLimit = typeof maxConcurrent === "object" && model.provider in maxConcurrent;
  if (slots) return { key: ownLimit ? model.provider : "*", slots, exclusive: false };
  const server = !SERVES_MANY.includes(serverName) && !OLLAMA_CLOUD.test(model.id ?? "") && localServer(model.baseUrl);
  return server
    ? { key: server, slots: 1, exclusive: true }
    : { key: "*", slots: DEFAULTS.maxConcurrent, exclusive: false };
}

const privateRanges = lazy(() => {
  const ranges = new BlockList();
  // 100.64/10 is where Tailscale puts the machine at home.
  for (const range of [
    "10.0.0.0/8",
    "172.16.0.0/12",
    "192.168.0.0/16",
    "169.254.0.0/16",
    "100.64.0.0/10",
    "fc00::/7",
    "fe80::/10",
  ]) {
    const [address = "", bits] = range.split("/");
    ranges.addSubnet(address, Number(bits), address.includes(":") ? "ipv6" : "ipv4");
  }
  return ranges;
});

/** `host:port` when the URL names this machine or one on a private network. No name is looked up. */
export function localServer(baseUrl: string): string | undefined {
  const url = URL.parse(baseUrl);
  if (!url?.hostname) return undefined;
  const host = url.hostname.replace(/^\[|\]$/g, "");
  if (/^(127\.[\d.]+|::1|0\.0\.0\.0|(.+\.)?localhost)$/.test(host)) return `localhost:${url.port}`;
  const version = isIP(host);
  const local = version
    ? privateRanges().check(host, version === 6 ? "ipv6" : "ipv4")
    : /^[^.]+$|\.(local|lan|internal|home\.arpa|ts\.net)$/.test(host);
  return local ? url.host : undefined;
}

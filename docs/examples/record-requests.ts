import { writeFileSync } from "node:fs";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

export default function recordRequests(pi: ExtensionAPI): void {
  const bodies: unknown[] = [];
  pi.on("before_provider_request", ({ payload }) => {
    bodies.push(structuredClone(payload));
    writeFileSync("requests.json", JSON.stringify(bodies), { mode: 0o600 });
  });
}

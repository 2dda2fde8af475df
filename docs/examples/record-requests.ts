import { writeFileSync } from "node:fs";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

export default function recordRequests(pi: ExtensionAPI): void {
  const requests: { body: unknown; log: string }[] = [];
  // What the section is made from, as each run found it.
  let log = "";
  pi.on("before_agent_start", async (_event, { cwd }) => {
    log = (await pi.exec("git", ["log", "-5", "--format=%s"], { cwd })).stdout;
  });
  pi.on("before_provider_request", ({ payload }) => {
    requests.push({ body: structuredClone(payload), log });
    writeFileSync("requests.json", JSON.stringify(requests), { mode: 0o600 });
  });
}

import assert from "node:assert";
import { readFileSync, rmSync } from "node:fs";
import { assertPrefixHeld } from "@pi-kin/prompt-sections/prefix";

const requests: { body: unknown; log: string }[] = JSON.parse(readFileSync("requests.json", "utf8"));
// So that a later check cannot pass on this recording.
rmSync("requests.json");

const hasSection = JSON.stringify(requests[0]?.body).includes("<recent_commits>");
assert(hasSection, "Nothing was tested: the first request has no <recent_commits> section.");
const logs = new Set(requests.map(({ log }) => log));
assert(logs.size > 1, "Nothing was tested: the log did not change between the prompts. Was the commit blocked?");
assertPrefixHeld(requests.map(({ body }) => body));
console.log(`The prefix held over ${requests.length} requests.`);

import { readFileSync } from "node:fs";
import { assertPrefixHeld } from "@pi-kin/prompt-sections/prefix";

const bodies: unknown[] = JSON.parse(readFileSync("requests.json", "utf8"));
assertPrefixHeld(bodies);
console.log(`The prefix held over ${bodies.length} requests.`);

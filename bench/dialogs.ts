// npm run tool -- node bench/dialogs.ts RECORDINGS.json [--list]
import { parseArgs } from "node:util";
import { replay } from "./replay.ts";
import { table } from "./report/markdown.ts";

/** The most dialogs for each 100 calls. */
const MARKS = [
  ["default", 10],
  ["accept-edits", 8],
] as const;
const MOST_DENIED = 9;

const { values, positionals } = parseArgs({ options: { list: { type: "boolean" } }, allowPositionals: true });
const [file] = positionals;
if (!file) {
  console.error("Usage: node bench/dialogs.ts RECORDINGS.json [--list]\nbench/replay.ts describes the file.");
  process.exit(2);
}

const rows: string[][] = [];
for (const [mode, mark] of MARKS) {
  const steps = await replay(file, mode);
  const stopped = steps.filter(({ verdict }) => verdict.action !== "allow");
  for (const { recording, recorded, verdict } of values.list ? stopped : []) {
    const offers = verdict.findings.map(({ by, offer }) => [by, offer?.pattern]);
    console.log(mode, recording, verdict.action, JSON.stringify([recorded.command ?? recorded.path, ...offers]));
  }
  const denied = stopped.filter(({ verdict }) => verdict.action === "deny").length;
  const dialogs = (100 * (stopped.length - denied)) / steps.length;
  rows.push([mode, `${steps.length}`, dialogs.toFixed(1), `${mark}`, `${denied}`]);
  if (dialogs > mark || denied > MOST_DENIED) process.exitCode = 1;
}
console.log(table(["Mode", "Calls", "Dialogs for each 100 calls", "Mark", "Denied"], rows));

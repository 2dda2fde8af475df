import { readFileSync } from "node:fs";
import { arch, availableParallelism, cpus, totalmem, type } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { REPO } from "@pi-kin/testkit";
import { PEERS } from "../peers.ts";

/** The share of all cores that is in use while the benchmark stands still. */
async function otherLoad(): Promise<number> {
  const ticks = (): [idle: number, all: number] => [
    cpus().reduce((sum, { times }) => sum + times.idle, 0),
    cpus().reduce((sum, { times }) => sum + Object.values(times).reduce((a, b) => a + b), 0),
  ];
  const [idleBefore, allBefore] = ticks();
  await sleep(1000);
  const [idle, all] = ticks();
  return 1 - (idle - idleBefore) / (all - allBefore);
}

/** Says when, where and with what a section is measured. */
export async function conditions(): Promise<string> {
  const pi = JSON.parse(readFileSync(join(REPO, "node_modules/@earendil-works/pi-coding-agent/package.json"), "utf8"));
  const peers = Object.entries(PEERS).map(([maker, { version }]) => `${maker} ${version}`);
  const load = await otherLoad();
  return [
    `${new Date().toISOString().slice(0, 10)}.`,
    `${cpus()[0]?.model.trim()}, ${availableParallelism()} cores, ${Math.round(totalmem() / 2 ** 30)} GiB, ${type()} ${arch()}.`,
    `Node ${process.versions.node}, Pi ${pi.version}, ${peers.join(", ")}.`,
    ...(load > 0.2 ? [`**Other work was using ${Math.round(100 * load)}% of the machine.**`] : []),
  ].join(" ");
}

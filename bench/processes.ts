import { execFileSync } from "node:child_process";

interface Process {
  pid: number;
  megabytes: number;
}

/** A process and all of its descendants, with their resident memory. */
function processTree(root: number): Process[] {
  const rows = execFileSync("ps", ["-A", "-o", "pid=,ppid=,rss="], { encoding: "utf8" })
    .trim()
    .split("\n")
    .map((line) => line.trim().split(/\s+/).map(Number));
  const tree = rows.filter(([pid]) => pid === root);
  for (const [parent] of tree) tree.push(...rows.filter(([, ppid]) => ppid === parent));
  return tree.map(([pid = 0, , kilobytes = 0]) => ({ pid, megabytes: kilobytes / 1024 }));
}

export function memoryOf(root: number): number {
  return processTree(root).reduce((sum, { megabytes }) => sum + megabytes, 0);
}

/** Ends a Pi that we started, and whatever it started. Some peers' runners would outlive it and slow the next trial. */
export function endTree(root: number): void {
  for (const { pid } of processTree(root)) {
    try {
      process.kill(pid, "SIGKILL");
    } catch {
      // It has just ended by itself.
    }
  }
}

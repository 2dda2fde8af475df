import { execFile } from "node:child_process";
import { readdir, readFile } from "node:fs/promises";
import { promisify } from "node:util";

/**
 * Ends what a child's shell commands left running. Pi puts the session's id in each command's environment, which
 * marks those processes and no others. Windows has no such look-up.
 */
export async function endLeftovers(sessionId: string): Promise<void> {
  const pids = await marked(`PI_SESSION_ID=${sessionId}`).catch(() => []);
  for (const pid of pids) {
    try {
      process.kill(pid, "SIGKILL");
    } catch {
      // It has ended by itself.
    }
  }
}

async function marked(mark: string): Promise<number[]> {
  if (process.platform === "darwin") {
    const { stdout } = await promisify(execFile)("ps", ["-xEww", "-o", "pid=,command="], {
      maxBuffer: 256 * 1024 * 1024,
    });
    return stdout
      .split("\n")
      .filter((line) => line.includes(mark))
      .map((line) => Number.parseInt(line, 10));
  }
  const pids: number[] = [];
  for (const name of (await readdir("/proc")).filter((entry) => /^\d+$/.test(entry))) {
    const environment = await readFile(`/proc/${name}/environ`, "latin1").catch(() => "");
    if (environment.split("\0").includes(mark)) pids.push(Number(name));
  }
  return pids;
}

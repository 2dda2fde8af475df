import { execFile } from "node:child_process";
import { readdir, readFile } from "node:fs/promises";
import { promisify } from "node:util";

/**
 * Ends what these child sessions left running. Pi puts the session's id in each shell command's environment, and we do
 * the same for a child's own process and for its worktree's checkout and setup. Windows has no such look-up.
 */
export async function endLeftovers(...sessionIds: string[]): Promise<void> {
  if (sessionIds.length === 0) return;
  const marks = new Set(sessionIds.map((id) => `PI_SESSION_ID=${id}`));
  for (const pid of await marked(marks).catch(() => [])) {
    try {
      // This Pi has a child's mark if that child's shell started it.
      if (pid !== process.pid) process.kill(pid, "SIGKILL");
    } catch {
      // It has ended by itself.
    }
  }
}

async function marked(marks: Set<string>): Promise<number[]> {
  const hasMark = (variables: string[]): boolean => variables.some((variable) => marks.has(variable));
  if (process.platform === "darwin") {
    const { stdout } = await promisify(execFile)("ps", ["-xEww", "-o", "pid=,command="], {
      maxBuffer: 256 * 1024 * 1024,
    });
    return stdout
      .split("\n")
      .filter((line) => hasMark(line.split(" ")))
      .map((line) => Number.parseInt(line, 10));
  }
  const pids: number[] = [];
  for (const name of (await readdir("/proc")).filter((entry) => /^\d+$/.test(entry))) {
    const environment = await readFile(`/proc/${name}/environ`, "latin1").catch(() => "");
    if (hasMark(environment.split("\0"))) pids.push(Number(name));
  }
  return pids;
}

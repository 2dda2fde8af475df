import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { REPO } from "@pi-kin/testkit";

/** The checkout's files as they are now, committed or not, less those that git ignores. */
export function repositoryFiles(): string[] {
  const args = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  const listed = execFileSync("git", args, { cwd: REPO, encoding: "utf8" }).split("\0");
  return listed.filter((file) => file && existsSync(join(REPO, file)));
}

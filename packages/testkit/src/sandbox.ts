import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";

/** Paths are relative to the project; `~/` is the scratch home. */
export type Files = Record<string, string | Uint8Array | { symlink: string }>;

export interface Sandbox {
  home: string;
  /** `~/project` */
  project: string;
  /** `~/.pi/agent` */
  agentDir: string;
  /** An environment with the scratch home and none of the user's keys. */
  env: Record<string, string>;
  path(name: string): string;
  write(files: Files): void;
  /** Runs git in the project, with an identity that Pi does not get. */
  git(...args: string[]): string;
  remove(): void;
}

export function createSandbox(files: Files = {}): Sandbox {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "pi-kin-")));
  const project = join(home, "project");
  const agentDir = join(home, ".pi", "agent");
  for (const folder of [project, agentDir]) mkdirSync(folder, { recursive: true });
  const env = {
    PATH: `${dirname(process.execPath)}:${process.env.PATH}`,
    // Shared, so that every Pi finds the extensions already compiled.
    TMPDIR: tmpdir(),
    HOME: home,
    LANG: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8",
    PI_OFFLINE: "1",
    GIT_CONFIG_NOSYSTEM: "1",
  };
  const path = (name: string): string => (name.startsWith("~/") ? join(home, name.slice(2)) : resolve(project, name));
  const write = (more: Files): void => {
    for (const [name, content] of Object.entries(more)) {
      mkdirSync(dirname(path(name)), { recursive: true });
      if (typeof content === "object" && "symlink" in content) symlinkSync(content.symlink, path(name));
      else writeFileSync(path(name), content);
    }
  };
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "init.defaultBranch=main"];
  write(files);
  return {
    home,
    project,
    agentDir,
    env,
    path,
    write,
    git: (...args) => execFileSync("git", [...identity, ...args], { cwd: project, env, encoding: "utf8" }).trimEnd(),
    remove: () => rmSync(home, { recursive: true, force: true, maxRetries: 5 }),
  };
}

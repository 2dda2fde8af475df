import { execFile } from "node:child_process";
import { once } from "node:events";
import { cpSync } from "node:fs";
import { createServer } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { PI_CLI, REPO } from "@pi-kin/testkit";
import { repositoryFiles } from "./repository.ts";

/** A scratch home that still reaches the registry as the user's npm does, and shares its cache. */
export function onlineEnv(box) {
  // Under `npm run`, the npm_* variables would tie a nested npm to this checkout.
  const own = Object.entries(process.env).filter(([name]) => !/^npm_(?!config_registry)/.test(name));
  const { PI_OFFLINE: _, ...scratch } = box.env;
  return {
    ...Object.fromEntries(own.filter(([name]) => !name.startsWith("PI_"))),
    ...scratch,
    npm_config_userconfig: process.env.npm_config_userconfig ?? join(homedir(), ".npmrc"),
    npm_config_cache: process.env.npm_config_cache ?? join(homedir(), ".npm"),
  };
}

/** Returns standard output. A failure carries both streams. */
export function run(program, args, options): Promise<string> {
  return new Promise((resolve, reject) => {
    execFile(program, args, { ...options, encoding: "utf8" }, (error, stdout) =>
      error ? reject(new Error(`${error.message}\n${stdout}`)) : resolve(stdout),
    ).stdin?.end();
  });
}

/** One of Pi's package commands, such as `install`. */
export function piCommand(box, args, env = {}) {
  return run(process.execPath, [PI_CLI, ...args], { cwd: box.project, env: { ...onlineEnv(box), ...env } });
}

/** Installs packages in the sandbox's project. */
export function npmInstall(box, specs) {
  const args = ["install", "--prefix", box.project, "--no-audit", "--no-fund", "--ignore-scripts", ...specs];
  return run("npm", args, { cwd: box.project, env: onlineEnv(box) });
}

/** Makes the sandbox's project a git repository of this checkout's files as they are now. */
export function copyRepository(box): void {
  for (const file of repositoryFiles()) cpSync(join(REPO, file), box.path(file), { verbatimSymlinks: true });
  box.git("init");
  box.git("add", "--all");
  box.git("commit", "--message", "feat: start");
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { REPO } from "../pi/launch.ts";
import { makeModel } from "./model.ts";

/** Ignored by git. */
export const WORK = join(REPO, "bench/.work");

export interface LlamaProgram {
  path: string;
  version: string;
}

/**
 * Finds `llama-server` on the PATH, or else installs it from conda-forge. Undefined when there is no installer
 * either. An installation that fails throws.
 */
export function findLlama(): LlamaProgram | undefined {
  const folder = join(WORK, "llama");
  const installed = join(folder, "bin/llama-server");
  const found = programAt("llama-server") ?? programAt(installed);
  if (found) return found;
  const installer = ["micromamba", "mamba", "conda"].find((name) => spawnSync(name, ["--version"]).status === 0);
  if (!installer) return undefined;
  console.error(`Installing llama.cpp from conda-forge into ${folder}`);
  rmSync(folder, { recursive: true, force: true });
  const args = ["create", "-y", "-q", "-p", folder, "--override-channels", "-c", "conda-forge", "llama.cpp=*=cpu*"];
  const { stdout, stderr } = spawnSync(installer, args, { encoding: "utf8" });
  const program = programAt(installed);
  if (!program) throw new Error(`${installer} could not install llama.cpp:\n${`${stdout}${stderr}`.slice(-2000)}`);
  return program;
}

function programAt(path: string): LlamaProgram | undefined {
  const { status, stdout, stderr } = spawnSync(path, ["--version"], { encoding: "utf8" });
  return status === 0 ? { path, version: /version: (.*)/.exec(stdout + stderr)?.[1] ?? "unknown" } : undefined;
}

/** Writes the model on first use. */
export function modelFile(): string {
  const file = join(WORK, "random.gguf");
  if (existsSync(file)) return file;
  mkdirSync(WORK, { recursive: true });
  writeFileSync(`${file}.${process.pid}`, makeModel());
  renameSync(`${file}.${process.pid}`, file);
  return file;
}

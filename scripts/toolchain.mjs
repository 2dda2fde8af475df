// Fetches what the workspace needs into the checkout: a new enough Node, pnpm, and the dependencies.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = dirname(dirname(fileURLToPath(import.meta.url)));
const home = join(root, ".toolchain");
const PNPM = "12.30.1";
const FETCHED_NODE = "24";
// With their defaults, npm and pnpm wait for over a minute before they report a registry that is not there.
const QUICK_RETRIES = ["fetch-retry-mintimeout=1000", "fetch-retry-maxtimeout=3000"];

/** Returns an environment whose PATH has the toolchain first. */
export function ensureToolchain() {
  if (process.platform === "win32") throw new Error("The workspace scripts need Linux, macOS or WSL.");
  const env = { ...process.env };
  const prepend = (folder) => {
    env.PATH = `${folder}${delimiter}${env.PATH}`;
  };
  prepend(ensureNode(env));
  prepend(ensurePnpm(env));
  ensureDependencies(env);
  prepend(join(root, "node_modules", ".bin"));
  return env;
}

function isNewEnough(version) {
  const [major, minor] = version.replace("v", "").split(".").map(Number);
  return major > 23 || (major === 22 && minor >= 19);
}

function versionOf(program, env) {
  return spawnSync(program, ["--version"], { env, encoding: "utf8" }).stdout?.trim() ?? "";
}

function succeeds(program, args, env) {
  // Progress goes to standard error, so that a task's own output can be piped.
  return spawnSync(program, args, { cwd: root, env, stdio: ["ignore", 2, 2] }).status === 0;
}

function installFromNpm(folder, name, version, env) {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  const manifest = { private: true, dependencies: { [name]: version }, allowScripts: { [name]: true } };
  writeFileSync(join(folder, "package.json"), JSON.stringify(manifest));
  const options = [
    "--no-audit",
    "--no-fund",
    "--ignore-scripts=false",
    ...QUICK_RETRIES.map((option) => `--${option}`),
  ];
  return succeeds("npm", ["install", "--prefix", folder, ...options], env);
}

function ensureNode(env) {
  if (isNewEnough(process.version)) return dirname(process.execPath);
  const folder = join(home, "node");
  const find = () =>
    [join(folder, "bin"), join(folder, "node_modules", "node", "bin")].find((bin) =>
      isNewEnough(versionOf(join(bin, "node"), env)),
    );
  const present = find();
  if (present) return present;
  console.error(
    `pi-kin: This needs Node 22.19+ or 24+, and found ${process.version}. Fetching Node ${FETCHED_NODE} into .toolchain/`,
  );
  rmSync(folder, { recursive: true, force: true });
  const fromConda = ["create", "-y", "-q", "-p", folder, "--override-channels", "-c", "conda-forge"];
  if (!succeeds("micromamba", [...fromConda, `nodejs=${FETCHED_NODE}`], env)) {
    installFromNpm(folder, "node", FETCHED_NODE, env);
  }
  const fetched = find();
  if (fetched) return fetched;
  throw new Error("Could not fetch Node. Check the network, or install Node 22.19 or later and run this again.");
}

function ensurePnpm(env) {
  const folder = join(home, `pnpm-${PNPM}`);
  const bin = join(folder, "node_modules", ".bin");
  const works = () => versionOf(join(bin, "pnpm"), env) === PNPM;
  if (works()) return bin;
  console.error(`pi-kin: Fetching pnpm ${PNPM} into .toolchain/`);
  if (installFromNpm(folder, "pnpm", PNPM, env) && works()) return bin;
  throw new Error(`Could not fetch pnpm ${PNPM}. Check that npm can reach its registry, and run this again.`);
}

function ensureDependencies(env) {
  const stamp = join(root, "node_modules", ".pi-kin-installed");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === manifestHash()) return;
  console.error("pi-kin: Installing dependencies");
  if (!succeeds("pnpm", ["install", ...QUICK_RETRIES.map((option) => `--config.${option}`)], env)) {
    throw new Error("pnpm could not install the dependencies; see above.");
  }
  writeFileSync(stamp, manifestHash());
}

function manifestHash() {
  const packages = readdirSync(join(root, "packages")).map((name) => `packages/${name}/package.json`);
  const hash = createHash("sha256");
  for (const file of ["package.json", "pnpm-workspace.yaml", "pnpm-lock.yaml", ...packages]) {
    if (existsSync(join(root, file))) hash.update(readFileSync(join(root, file)));
  }
  return hash.digest("hex");
}

import { existsSync, lstatSync, readlinkSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative, resolve, sep } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { findProject, isInside, type Project, realPath } from "@pi-kin/prompt-sections/project";
import { isSecret } from "@pi-kin/prompt-sections/secrets";

/**
 * What a file may bring in unasked. The user's own context file: anything. A file outside the project that it brings
 * in, which might be another clone's: all but secrets. Any other: the project's files, secrets excepted.
 */
export type Reach = "anything" | "all-but-secrets" | "project";

export type Concern = "is outside the project" | "looks like a secret";

/**
 * No secrets, so the guard lets them be read. But they may hold a token, and no instructions need them, so an import
 * asks first. Matched against a path from the project's top, with a leading slash.
 */
const PRIVATE = [
  /\/\.(git|ssh|aws|azure|kube|docker|config\/(gcloud|gh))\//i,
  /\/(\.npmrc|\.yarnrc\.yml|\.vault[-_]\w+|(auth|\.?mcp|token|settings\.local|\.pi\/agent\/models)\.json)(\W[^/]*)?$/i,
  /[/._-](secrets?|credentials?|passwords?|api[-_]?keys?|service[-_]?account)([._-][^/]*)?\.(json|ya?ml|toml|ini|txt|csv|xml|conf|properties)(\W[^/]*)?$/i,
  /\/\.?(secrets|credentials)\/(?!.*\.md$)/i,
];
const SAMPLE = /[._-](example|sample|template|dist)(\.\w+)?$/i;
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(?:\s|\\n){1,20}(?:[\w+/]{40}|Proc-Type)/;

export function isInProject({ root, checkout }: Project, real: string): boolean {
  return isInside(checkout, real) || isInside(root, real);
}

/** Why a file with this reach may not bring in `real` unasked. */
export function concernAbout(project: Project, reach: Reach, real: string): Concern | undefined {
  if (reach === "anything") return undefined;
  const top = [project.checkout, project.root].find((folder) => isInside(folder, real));
  const name = `/${relative(top ?? "/", real).replaceAll(sep, "/")}`;
  const isPrivate = !SAMPLE.test(name) && PRIVATE.some((pattern) => pattern.test(name));
  if (isPrivate || isSecret({ home: homedir(), agentDir: getAgentDir(), project }, real)) return "looks like a secret";
  return top === undefined && reach === "project" ? "is outside the project" : undefined;
}

export function holdsPrivateKey(text: string): boolean {
  return PRIVATE_KEY.test(text);
}

/** Whether a context file is the user's: the global one, or one above the project. */
export function isUsersOwn(project: Project, agentDir: string, contextFile: string): boolean {
  const folder = realPath(dirname(contextFile));
  if (folder === realPath(agentDir)) return true;
  if (isInProject(project, folder) || !isInside(folder, project.checkout)) return false;
  // The folder above a submodule is the repository that came with it, which the user did not write.
  const isSubmodule = lstatSync(join(project.root, ".git"), { throwIfNoEntry: false })?.isFile();
  return !(isSubmodule && existsSync(join(findProject(folder).checkout, ".gitmodules")));
}

/** The repository controls its symlinks, so a path through one gets the project's reach, whoever names it. */
export function passesProjectLink(project: Project, path: string): boolean {
  const steps = new Set([path]);
  for (const step of steps) {
    steps.add(dirname(step));
    const target = targetOf(step);
    if (target === undefined) continue;
    const folder = realPath(dirname(step));
    if (isInProject(project, folder)) return true;
    steps.add(resolve(folder, target));
  }
  return false;
}

function targetOf(path: string): string | undefined {
  try {
    return lstatSync(path).isSymbolicLink() ? readlinkSync(path) : undefined;
  } catch {
    return undefined;
  }
}

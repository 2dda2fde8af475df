import { tmpdir } from "node:os";
import { basename, dirname, sep } from "node:path";
import { realPath } from "@pi-kin/prompt-sections/project";
import { under } from "../disk/paths.ts";
import { type Policy, policyFiles } from "./load.ts";
import { matchesPattern } from "./wildcard.ts";
import type { Workspace } from "./workspace.ts";

/** Tools that only pass work on. What they lead to is judged. */
export const PLUMBING_TOOLS = new Set([
  "subagent",
  "get_subagent_result",
  "steer_subagent",
  "ask_parent",
  "notify_parent",
  "call_tool",
  "codemode",
  "tool_search",
]);

const endings = (...sources: string[]): RegExp => new RegExp(`(?:${sources.join("|")})$`, "i");

const SECRET = endings(
  String.raw`\.env|/\.env([._-][^/]+|~)|/\.envrc|/\.dev\.vars`,
  String.raw`\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx)|/id_(rsa|dsa|ecdsa|ed25519)[^/.]*`,
  String.raw`/\.(ssh|gnupg|password-store)/.+`,
  String.raw`/\.?(credentials|secrets?)\.(json|ya?ml|toml|ini)|/credentials|/(service[-_]?account|client_secret)[^/]*\.json`,
  String.raw`/[._]netrc|/\.(git-credentials|pgpass|pypirc|htpasswd|vault-token|my\.cnf)|\.tfstate(\.backup)?`,
  String.raw`/\.docker/config\.json|/\.kube/config|/gh/hosts\.yml|/gcloud/.*(credentials|tokens)[^/]*|/\.aws/sso/.+`,
  "^/proc/.+/environ|^/etc/g?shadow",
);

const NO_SECRET = endings(
  String.raw`[./_-](example|sample|template|tmpl|dist|defaults|schema)(\.env)?|\.pub|\.d\.ts|\.md`,
  String.raw`/\.ssh/(config|known_hosts)|[/._-](ca|cacert|cert|chain|fullchain|public|pub)\.(pem|key)`,
);

export function isSecret(workspace: Workspace, path: string): boolean {
  const slashed = sep === "/" ? path : path.replaceAll(sep, "/");
  if (SECRET.test(slashed)) return !NO_SECRET.test(slashed);
  return under(workspace.home, path) === ".npmrc" || /^(mcp-)?auth\.json$/.test(under(workspace.agentDir, path) ?? "");
}

const SETTINGS = String.raw`(extensions|agents|npm|git)(/.*)?|(settings|subagents|mcp|models|trust)\.json`;
const IN_AGENT_FOLDER = new RegExp(`^(${SETTINGS}|pi-kin(/permissions(/.*)?)?)$`, "i");
const IN_ANY_FOLDER = endings(String.raw`/\.pi(/(${SETTINGS}))?`, String.raw`/\.(claude|agents)/agents(/.*)?`);

/** Whether a write here could change what the guard, or an agent, may do. */
export function isProtected(workspace: Workspace, path: string): boolean {
  return (
    IN_ANY_FOLDER.test(path.replaceAll(sep, "/")) ||
    IN_AGENT_FOLDER.test(under(workspace.agentDir, path) ?? "") ||
    path === workspace.agentDir ||
    policyFiles(workspace).some((file) => realPath(file) === path)
  );
}

/** Hooks and settings there run programs, so accept-edits mode does not count it as an edit. */
export const isGitInternal = (path: string): boolean => path.split(sep).includes(".git");

const PI_OUTPUT = /^pi-(bash|powershell|codemode|mcp|clipboard)-[\da-f-]+\.\w+$/;

/** Whether reading a real path is part of how Pi works. */
export function isFreeToRead(workspace: Workspace, policy: Policy, path: string): boolean {
  return (
    workspace.freeFolders.some((folder) => under(folder, path) !== undefined) ||
    workspace.skills.some((skill) => under(skill.path, path) !== undefined) ||
    policy.freePaths.some((pattern) => matchesPattern(pattern, path)) ||
    (PI_OUTPUT.test(basename(path)) && dirname(path) === realPath(tmpdir()))
  );
}

export function isHarmlessDevice(path: string): boolean {
  return /^\/dev\/(null|zero|u?random|tty|std(in|out|err)|fd\/\d+)$/.test(path);
}

import { join } from "node:path";
import { readJson, readSettings } from "@pi-kin/prompt-sections/files";
import type { Static } from "typebox";
import { statOf } from "../disk/paths.ts";
import { formsOf, parseRules, type Rule, type RuleSource } from "./rules.ts";
import { Config, Settings } from "./schema.ts";
import type { Workspace } from "./workspace.ts";

export interface Policy {
  /** Lowest first. */
  rules: Rule[];
  yolo: boolean;
  log: boolean;
  /** Patterns for more paths that are free to read. */
  freePaths: string[];
  shellTools: NonNullable<Static<typeof Settings>["shellTools"]>;
  /** Why a file could not be read. Its denials are unknown, so nothing passes unasked. */
  unreadable?: string;
  warnings: string[];
}

export interface PolicySources {
  workspace: Workspace;
  trusted: boolean;
  /** The `permission` fields of a child's agent files, lowest first. */
  agentRules?: { rules: unknown; file: string; trusted: boolean }[];
}

const CONFIG = "extensions/pi-permission-system/config.json";

/** The user's file, the repository's, and the working folder's. */
export function policyFiles({ agentDir, project, startedIn }: Workspace): string[] {
  return [...new Set([agentDir, join(project.checkout, ".pi"), join(startedIn, ".pi")])].map((at) => join(at, CONFIG));
}

/** Gives the policy as it is now. The object stays the same until a file changes. */
export function followPolicy(sources: PolicySources): () => Policy {
  const files = policyFiles(sources.workspace);
  let last: { stamp: string; policy: Policy } | undefined;
  return () => {
    const stats = files.map(statOf);
    const stamp = stats.map((file) => file && [file.ino, file.size, file.ctimeMs]).join("|");
    if (last?.stamp !== stamp) last = { stamp, policy: loadPolicy(sources) };
    return last.policy;
  };
}

export function loadPolicy({ workspace, trusted, agentRules = [] }: PolicySources): Policy {
  const policy: Policy = { rules: [], yolo: false, log: true, freePaths: [], shellTools: {}, warnings: [] };
  const { home } = workspace;
  for (const [index, file] of policyFiles(workspace).entries())
    addFile(policy, { file, home, trusted: trusted || !index });
  for (const { rules, ...source } of agentRules) addRules(policy, rules, { ...source, home });
  return policy;
}

function addFile(policy: Policy, source: RuleSource): void {
  const { file } = source;
  const json = readJson(file);
  if (json.status === "missing") return;
  if (json.status === "bad") {
    markUnreadable(policy, json.problem);
    return;
  }
  for (const key of Object.keys(json.value).filter((name) => !Object.hasOwn(Config.properties, name))) {
    const hint = key === "permissions" ? ' Rules go under "permission".' : "";
    policy.warnings.push(`${file}:${json.lineOf([key])}: the key "${key}" is unknown, so it is ignored.${hint}`);
  }
  // JSON keeps the last value of a repeated key, in the first one's place, so a denial may be lost.
  const repeat = json.repeatIn("permission", (value) => value !== "allow");
  if (repeat) markUnreadable(policy, `${repeat}; keep one`);
  addRules(policy, json.value.permission, { ...source, lineOf: (path) => json.lineOf(["permission", ...path]) });
  const { settings, problem } = readSettings(file, Settings);
  if (problem) policy.warnings.push(problem);
  if (!source.trusted) {
    policy.yolo &&= settings.yoloMode !== false;
    policy.warnings.push(`${file}: this project is not trusted, so its policy can only tighten yours.`);
    return;
  }
  policy.yolo = settings.yoloMode ?? policy.yolo;
  policy.log = settings.permissionReviewLog ?? policy.log;
  Object.assign(policy.shellTools, settings.shellTools);
  for (const path of settings.piInfrastructureReadPaths ?? []) {
    policy.freePaths.push(...formsOf(path.replace(/\/$/, ""), source.home).flatMap((form) => [form, `${form}/*`]));
  }
}

function addRules(policy: Policy, permission: unknown, source: RuleSource): void {
  const at = (line?: number): string => (line ? `${source.file}:${line}` : source.file);
  const rules = parseRules(permission ?? {}, source);
  if (!rules) markUnreadable(policy, `${at(source.lineOf?.([]))}: "permission" must be like { "bash": "ask" }`);
  for (const rule of rules ?? []) {
    policy.rules.push(rule);
    if (/^\w+\(.*\)$/.test(rule.surface)) {
      policy.warnings.push(
        `${at(rule.line)}: "${rule.surface}" matches nothing. Write it like "bash": { "git push *": "deny" }.`,
      );
    }
    if (!rule.mistyped) continue;
    policy.warnings.push(`${at(rule.line)}: ${rule.surface} "${rule.pattern}" must be allow, ask or deny. It asks.`);
  }
}

function markUnreadable(policy: Policy, problem: string): void {
  policy.unreadable ??= problem;
  policy.warnings.push(`${problem}. Until it is fixed, every call that would pass asks.`);
}

// Reads our own sources: config.json, and the `permission` field of an agent's file.
import { readJson, readSettings } from "@pi-kin/prompt-sections/files";
import { settingsFiles } from "@pi-kin/prompt-sections/project";
import type { Static } from "typebox";
import { MODE_NAMES, type Mode, parseMode, stricterMode } from "./modes.ts";
import { type Draft, markUnreadable, type Source } from "./policy.ts";
import { ruleWarnings } from "./rule-warnings.ts";
import { formsOf, parseRules, type RuleSource } from "./rules.ts";
import { Config, Settings } from "./schema.ts";
import type { Workspace } from "./workspace.ts";

const CONFIG = "extensions/pi-permission-system/config.json";

type Written = Partial<Static<typeof Settings>>;

/** The user's file, the repository's, and the working folder's. */
export function configSources({ agentDir, project, startedIn, home }: Workspace, trusted: boolean): Source[] {
  return settingsFiles(CONFIG, { agentDir, project, cwd: startedIn, trusted }).map(({ path, trusted }) => ({
    file: path,
    trusted,
    parse: (draft) => addConfig(draft, { file: path, trusted, home }),
  }));
}

export function agentSource({ rules, file, trusted }: AgentFile, home: string): Source {
  return { file, trusted, parse: (draft) => addRules(draft, rules, { file, trusted, home }) };
}

export interface AgentFile {
  rules: unknown;
  file: string;
  trusted: boolean;
}

function addConfig(draft: Draft, source: RuleSource): void {
  const { file } = source;
  const json = readJson(file);
  if (json.status === "missing") return;
  if (json.status === "bad") {
    markUnreadable(draft, json.problem);
    return;
  }
  const warnAt = (key: string, text: string): number => draft.warnings.push(`${file}:${json.lineOf([key])}: ${text}`);
  for (const key of Object.keys(json.value).filter((name) => !Object.hasOwn(Config.properties, name))) {
    const hint = key === "permissions" ? ' Rules go under "permission".' : "";
    warnAt(key, `the key "${key}" is unknown, so it is ignored.${hint}`);
  }
  const { authorizerChain, defaultMode, permission } = json.value;
  if (Array.isArray(authorizerChain) && authorizerChain.length > 0) {
    draft.warnings.push(`${file}: "authorizerChain" is not run, so you are asked what it would have decided.`);
  }
  // JSON keeps the last value of a repeated key, in the first one's place, so a denial may be lost.
  const repeat = json.repeatIn("permission", (value) => value !== "allow");
  if (repeat) markUnreadable(draft, `${repeat}; keep one`);
  addRules(draft, permission, { ...source, lineOf: (path) => json.lineOf(["permission", ...path]) });

  const { settings, problem } = readSettings(file, Settings);
  if (problem) draft.warnings.push(problem);
  let mode = parseMode(defaultMode);
  if (defaultMode !== undefined && !mode) {
    warnAt("defaultMode", `"defaultMode" takes ${MODE_NAMES.join(", ")}. Until it is fixed, it is read-only.`);
    mode = "read-only";
  }
  if (source.trusted) {
    applySettings(draft, settings, mode, source.home);
    return;
  }
  tightenSettings(draft, settings, mode);
  draft.warnings.push(`${file}: this project is not trusted, so its policy can only tighten yours.`);
}

function applySettings(draft: Draft, settings: Written, mode: Mode | undefined, home: string): void {
  draft.ownMode = mode ?? (settings.yoloMode ? "yolo" : draft.ownMode);
  draft.yoloMode = mode === "yolo" || (settings.yoloMode ?? draft.yoloMode);
  draft.log = settings.permissionReviewLog ?? draft.log;
  draft.claude.use = settings.claudeSettings ?? draft.claude.use;
  draft.dialog = {
    timeout: settings.promptTimeoutMs ?? draft.dialog.timeout,
    notifications: settings.promptNotifications ?? draft.dialog.notifications,
    keys: settings.permissionDialogKeys ?? draft.dialog.keys,
  };
  Object.assign(draft.shellTools, settings.shellTools);
  for (const key of ["allowedHosts", "writable", "unsandboxed"] as const) {
    draft.sandbox[key].push(...(settings.sandbox?.[key] ?? []));
  }
  for (const path of settings.piInfrastructureReadPaths ?? []) {
    draft.freePaths.push(...formsOf(path.replace(/\/$/, ""), home).flatMap((form) => [form, `${form}/*`]));
  }
}

function tightenSettings(draft: Draft, settings: Written, mode: Mode | undefined): void {
  if (settings.yoloMode === false) draft.yoloMode = false;
  if (mode && mode !== "sandbox") draft.modeLimit = stricterMode(draft.modeLimit, mode);
  // Both of the other values could widen: "all" adds allows, and "off" drops denials.
  if (settings.claudeSettings === "restrict") draft.claude.use = "restrict";
}

function addRules(draft: Draft, permission: unknown, source: RuleSource): void {
  const at = (line?: number): string => (line ? `${source.file}:${line}` : source.file);
  const rules = parseRules(permission ?? {}, source);
  if (!rules) markUnreadable(draft, `${at(source.lineOf?.([]))}: "permission" must be like { "bash": "ask" }`);
  for (const { rule, problem } of ruleWarnings(rules ?? [])) draft.warnings.push(`${at(rule.line)}: ${problem}`);
  for (const rule of rules ?? []) {
    draft.rules.push(rule);
    if (/^\w+\(.*\)$/.test(rule.surface)) {
      draft.warnings.push(
        `${at(rule.line)}: "${rule.surface}" matches nothing. Write it like "bash": { "git push *": "deny" }.`,
      );
    }
    if (!rule.mistyped) continue;
    draft.warnings.push(`${at(rule.line)}: ${rule.surface} "${rule.pattern}" must be allow, ask or deny. It asks.`);
  }
}

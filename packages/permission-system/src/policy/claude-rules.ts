// Translates one of Claude Code's permission rules, such as `Bash(npm test:*)`, into ours.

import { matchesPattern } from "@pi-kin/prompt-sections/wildcard";
import { type Anchors, pathMatcher } from "./claude-paths.ts";
import type { ToolCall } from "./policy.ts";
import { type Action, formsOf, type Rule } from "./rules.ts";

/** A rule, without its action and its file. With `when`, it holds for the calls that pass that test. */
export type Translated = Pick<Rule, "surface" | "pattern" | "forms" | "only"> & { when?(call: ToolCall): boolean };

const READING = ["read", "grep", "find", "ls"];
const EDITING = ["edit", "write"];

/** Pi's tools by Claude Code's names. Pi has no web tools of its own, so those are the names that packages use. */
const TOOLS = new Map([
  ["Read", READING],
  ["Glob", ["find"]],
  ["Edit", EDITING],
  ["MultiEdit", ["edit"]],
  ["Agent", ["subagent"]],
  ["Task", ["subagent"]],
  ["WebFetch", ["web_fetch", "webfetch", "fetch", "fetch_content", "fetch_url"]],
  ["WebSearch", ["web_search", "websearch"]],
]);

const PARAMETERS = new Map([
  ["run_in_background", "background"],
  ["subagent_type", "agent"],
]);

/** Programs that run others, which only a rule with no `*` allows. */
const NEEDS_EXACT_RULE = /^(watch|setsid|ionice|flock)( |$)|^find .*-(exec|execdir|ok|okdir|delete)( |$)/;

/** Our rules for it, or why there are none. */
export function translate(written: string, action: Action, anchors: Anchors): Translated[] | string {
  const [, tool, inner = ""] = /^([\w*.-]+)(?:\((.*)\))?$/s.exec(written.trim()) ?? [];
  if (!tool) return "it is not like Tool or Tool(pattern)";
  const restricts = action !== "allow";
  if (tool.includes("*") && !restricts && !/^mcp__[^*]+__/.test(tool))
    return "an allow rule must name its tool or server";
  const content = inner.replace(/\\([()])/g, "$1").trim();
  if (content === "" || content === "*") return wholeTool(tool, restricts);

  const [, key, value = ""] = /^(\w+) *: *(.*)$/s.exec(content) ?? [];
  if (key && /^(command|file_path|notebook_path|path|url)$/.test(key) && !(key === "command" && value === "*")) {
    return `"${key}" is the tool's main input, which a rule cannot name`;
  }
  const byInput = (): Translated[] | string =>
    key && restricts
      ? [inputRule(tool, key, value)]
      : "only a deny or ask rule can match an input, as in Tool(name:value)";
  switch (tool.toLowerCase()) {
    case "bash":
    case "powershell":
      return /^(run_in_background|timeout|description|dangerouslyDisableSandbox) *: *(?!\*$)/.test(content)
        ? byInput()
        : [commandRule(tool.toLowerCase(), content, restricts, anchors.home)];
    case "read":
    case "edit":
      return content.startsWith("!")
        ? "exceptions with ! are not supported"
        : pathRules(tool, content, action, anchors);
    case "write":
    case "multiedit":
    case "notebookedit":
      return "Claude Code ignores it too. Write Edit(…)";
    case "glob":
    case "grep":
    case "ls":
      return "Claude Code ignores it too. Write Read(…)";
    case "webfetch":
      return key === "domain" ? [domainRule(value, restricts)] : byInput();
    case "skill":
      return [plain("skill", content.replace(/[: ]\*$/, "").replace(/^\//, ""))];
    case "agent":
    case "task":
      // An agent of a plugin is named like an input.
      return [plain("subagent", content), ...(key && restricts ? [inputRule(tool, key, value)] : [])];
    default:
      return byInput();
  }
}

const plain = (surface: string, pattern: string): Translated => ({ surface, pattern, forms: [pattern] });

/** The names, or patterns of names, that Pi's tools have. Case does not matter in them. */
function toolsFor(name: string): string[] {
  const known = [...TOOLS].flatMap(([theirs, ours]) =>
    matchesPattern(name.toLowerCase(), theirs.toLowerCase()) ? ours : [],
  );
  // A single star is our fallback, which any other rule overrides.
  return known.length > 0 && !name.includes("*") ? known : [...known, name === "*" ? "**" : name];
}

function wholeTool(tool: string, restricts: boolean): Translated[] {
  const [, server, name = "*"] = /^mcp__(.+?)(?:__(.+))?$/.exec(tool) ?? [];
  if (server) {
    // The server's name alone is how a call that only lists its tools is known.
    return [plain("mcp", `${server}:${name}`), ...(restricts && name === "*" ? [plain("mcp", server)] : [])];
  }
  const outside = { read: "external_directory_read", edit: "external_directory_write" }[tool.toLowerCase()];
  return [...toolsFor(tool), ...(outside && !restricts ? [outside] : [])].map((surface) => plain(surface, "*"));
}

function commandRule(surface: string, content: string, restricts: boolean, home: string): Translated {
  const pattern = content.replace(/\s*:\*$/, " *");
  const spaced = pattern.replace(/\s+/g, " ");
  // Commands are judged without their quotes. Around a star, dropping them would allow more.
  const unquoted = restricts || !pattern.includes("*") ? spaced.replace(/(["'])(.*?)\1/g, "$2") : spaced;
  const forms = [...new Set([pattern, spaced, unquoted])].flatMap((form) => formsOf(form, home));
  if (restricts && !pattern.includes("?")) return { surface, pattern, forms };
  // Our `?` is any character, and Claude Code's is itself.
  const literal = (text: string): string => text.replaceAll("?", "\0");
  const only = (command: string): boolean =>
    forms.some((form) => matchesPattern(literal(form), literal(command))) &&
    (restricts || !pattern.includes("*") || !NEEDS_EXACT_RULE.test(command));
  return { surface, pattern, forms, only };
}

function pathRules(tool: string, content: string, action: Action, anchors: Anchors): Translated[] {
  const reads = tool.toLowerCase() === "read";
  const surfaces = {
    deny: reads ? ["path"] : EDITING,
    ask: reads ? ["path_read"] : EDITING,
    allow: reads ? [...READING, "external_directory_read"] : [...EDITING, "external_directory_write"],
  }[action];
  const { forms, only } = pathMatcher(content, anchors, action !== "allow");
  // Claude Code asks before it writes to .git, whatever the rules allow.
  const outsideGit = (path: string): boolean => only(path) && !path.split("/").includes(".git");
  return surfaces.map((surface) => ({
    surface,
    pattern: forms[0] ?? content,
    forms,
    only: action === "allow" && !reads ? outsideGit : only,
  }));
}

function callRule(tool: string, when: (input: ToolCall["input"]) => boolean): Translated {
  const names = toolsFor(tool).map((name) => name.toLowerCase().replaceAll("-", "_"));
  const isTool = (name: string): boolean => names.some((one) => matchesPattern(one, name.toLowerCase()));
  return { ...plain(tool, "*"), when: (call) => isTool(call.tool.name) && when(call.input) };
}

function inputRule(tool: string, key: string, pattern: string): Translated {
  return callRule(tool, (input) =>
    [input[key], input[PARAMETERS.get(key) ?? key]].some(
      (value) => value !== undefined && typeof value !== "object" && matchesPattern(pattern, `${value}`),
    ),
  );
}

function domainRule(domain: string, restricts: boolean): Translated {
  const labelsOf = (host: string): string[] => host.toLowerCase().replace(/\.$/, "").split(".");
  const wanted = labelsOf(domain);
  const fits = (url: unknown): boolean => {
    const host = URL.parse(/^\w+:\/\//.test(`${url}`) ? `${url}` : `https://${url}`)?.hostname;
    const all = labelsOf(host ?? "");
    // A leading star is any number of labels, and any other is one.
    const labels = wanted[0] === "*" ? all.slice(-wanted.length) : all;
    return (
      !!host && labels.length === wanted.length && wanted.every((label, at) => matchesPattern(label, labels[at] ?? ""))
    );
  };
  return callRule("WebFetch", ({ url, urls }) => {
    const given = [url, urls].flat().filter((one) => one !== undefined);
    return restricts ? given.some(fits) : given.length > 0 && given.every(fits);
  });
}

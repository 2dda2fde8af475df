// What other programs call Pi's tools.

const SEARCH = ["read", "grep", "find", "ls"];
const FETCH = ["web_fetch", "fetch_content"];

/** In lower case and without `_`. Most are Copilot's; `glob` and `multiedit` are Claude Code's, and `list` opencode's. */
const ALIASES: [names: string[], tools: string[]][] = [
  [["readfile", "view", "notebookread"], ["read"]],
  [["search", "codebase"], SEARCH],
  [["textsearch", "grepsearch", "usages"], ["grep"]],
  [["glob", "filesearch", "findtestfiles"], ["find"]],
  [["list", "listdirectory", "listdir"], ["ls"]],
  [["multiedit"], ["edit"]],
  [["editfiles"], ["edit", "write"]],
  [["createfile", "writefile"], ["write"]],
  [["execute", "shell", "runcommands", "runinterminal", "terminalcommand", "terminal"], ["bash"]],
  [["websearch"], ["web_search"]],
  [["webfetch", "fetch"], FETCH],
  [["web"], ["web_search", ...FETCH]],
];

/** Copilot writes one tool of its own as `set/tool`, and one of an MCP server as `server/tool`. */
const COPILOT_SET = /^(read|search|edit|execute|web|runcommands)\/(.+)$/;

/** Patterns for the tools that a written name may mean, when Pi has no tool of that very name. */
export function otherSpellings(written: string): string[] {
  const name = written.toLowerCase();
  const [, set, member = name] = COPILOT_SET.exec(name) ?? [];
  const alias = ALIASES.find(([names]) => names.includes((member === "*" ? (set ?? "") : member).replaceAll("_", "")));
  if (alias) return alias[1];
  if (set) return member === "*" ? [set] : [];
  const [, server, tool] = /^(?:mcp:|mcp__|(?=.*\/))(.+?)(?:(?:\/|__)(.*))?$/.exec(name) ?? [];
  if (server) return [`mcp__${server}__${tool || "*"}`];
  // A server's bare name, or opencode's `server_tool`, in which any underscore may be the one that divides.
  const divided = [...name.matchAll(/_/g)].map(({ index }) => `mcp__${name.slice(0, index)}_${name.slice(index)}`);
  return name.includes("*") ? divided : [`mcp__${name}__*`, ...divided];
}

/** Copilot's `edit` also creates files. A list is Copilot's when it has a name that only Copilot uses. */
export function withCopilotEdit(names: string[], file: string): string[] {
  const isCopilots = /\.agent\.md$/i.test(file) || names.some((name) => /^(search|execute|codebase)\b/.test(name));
  return isCopilots && names.includes("edit") && !names.includes("write") ? [...names, "write"] : names;
}

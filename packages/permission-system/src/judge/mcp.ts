// The names by which `mcp` rules know a call. They are those of @gotgenes/pi-permission-system, so its policies hold.
import { join } from "node:path";
import { readJson } from "@pi-kin/prompt-sections/files";
import { isRecord } from "../policy/rules.ts";
import type { Workspace } from "../policy/workspace.ts";

export interface McpTarget {
  /** The first is shown, and offered for approval. */
  names: string[];
  /** Names that it may also have, where its server is not known. They count for rules that restrict. */
  guesses?: string[];
  /** It only lists, searches or describes. */
  looks?: boolean;
}

type Input = Record<string, unknown>;

const RESOURCE_TOOLS = /^(read_mcp_resource|list_mcp_resources|list_mcp_resource_templates)$/;

/** Undefined for a tool that has nothing to do with MCP. */
export function mcpTargetOf(
  { name, namespace }: { name: string; namespace?: { name: string; aliases?: readonly string[] } },
  input: Input,
  workspace?: Workspace,
): McpTarget | undefined {
  if (name === "mcp") return proxyTarget(input, workspace);
  if (RESOURCE_TOOLS.test(name))
    return { names: namesOf(typeof input.server === "string" ? [input.server] : [], name) };
  const prefix =
    namespace && name.startsWith(`${namespace.name}__`) ? namespace.name : /^mcp__.+?(?=__)/.exec(name)?.[0];
  if (!prefix?.startsWith("mcp__")) return undefined;
  const servers = [...(namespace?.aliases ?? []), prefix.slice("mcp__".length)];
  return { names: [...namesOf(servers, name.slice(prefix.length + 2)), "mcp_call"] };
}

/** Pi writes `-` as `_` in a tool's name, and a rule may use either. */
const spellings = (name: string): string[] => [name, name.replaceAll("_", "-"), name.replaceAll("-", "_")];

function namesOf(servers: string[], tool: string): string[] {
  const withServer = (own: string): string[] =>
    servers
      .flatMap(spellings)
      .flatMap((server) => [`${server}:${own}`, `${server}_${own}`, `mcp__${server}__${own}`, server]);
  return [...new Set(spellings(tool).flatMap((own) => [...withServer(own), own]))];
}

/** The one tool of an MCP adapter. The first of these arguments that is given says what it does. */
function proxyTarget(input: Input, workspace?: Workspace): McpTarget {
  const keys = ["tool", "connect", "describe", "search", "server", "instructions"];
  const [tool, connect, describe, search, named, instructed] = keys.map((key) =>
    typeof input[key] === "string" ? input[key].trim() : "",
  );
  const server = named || instructed;
  const looks = input.action === undefined;
  const ofServer = server ? [`mcp_server_${server}`, ...spellings(server)] : [];
  if (tool) return toolTarget(tool, named, "mcp_call", workspace);
  if (connect) return { names: [`mcp_connect_${connect}`, ...spellings(connect), "mcp_connect"] };
  if (describe) {
    const { names, guesses } = toolTarget(describe, named, "mcp_describe", workspace);
    // A yes to describing a tool must not cover calling it.
    return { names: ["mcp_describe", ...names], guesses, looks };
  }
  if (search) return { names: ["mcp_search", ...ofServer, search], looks };
  return { names: server ? [...ofServer, "mcp_list"] : ["mcp_status"], looks };
}

/** A tool is named `server:tool`, `server_tool`, `tool_server`, or alone beside a `server` argument. */
function toolTarget(written: string, given: string | undefined, kind: string, workspace?: Workspace): McpTarget {
  const [, qualifier, tool = written] =
    /^mcp__(.+?)__(.+)$/s.exec(written) ?? /^(.+?)\s*:\s*(.+)$/s.exec(written) ?? [];
  const starts = (server: string): boolean => spellings(server).some((name) => tool.startsWith(`${name}_`));
  const named = [given, qualifier].filter((server): server is string => !!server);
  const configured = named.length === 0 && workspace ? configuredServers(workspace) : [];
  const [owner] = [...named, ...configured].filter(starts).sort((a, b) => b.length - a.length);
  const servers = named.length > 0 ? named : owner ? [owner] : configured.filter((name) => tool.endsWith(`_${name}`));
  const names = [...namesOf(servers, owner ? tool.slice(owner.length + 1) : tool), tool, written, kind];
  if (given || owner) return { names };
  // Adapters also import servers from other programs' settings, so any leading part could be one.
  const cuts = [...written.slice(0, 100).matchAll(/_/g)].map(({ index }) => index);
  return { names, guesses: cuts.flatMap((at) => namesOf([written.slice(0, at)], written.slice(at + 1))) };
}

function configuredServers({ agentDir, home, startedIn }: Workspace): string[] {
  const folders = [agentDir, join(home, ".config/mcp"), join(startedIn, ".pi")];
  return [...folders.map((folder) => join(folder, "mcp.json")), join(startedIn, ".mcp.json")].flatMap((file) => {
    const json = readJson(file);
    const servers = json.status === "read" && (json.value.mcpServers ?? json.value["mcp-servers"]);
    return isRecord(servers) ? Object.keys(servers) : [];
  });
}

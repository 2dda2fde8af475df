import type { Api, Request } from "./model/request.ts";
import { type Script, type ServerOptions, startModel } from "./model/server.ts";
import { type LaunchOptions, launchOf } from "./pi/launch.ts";
import { type PrintResult, runPrint } from "./pi/print.ts";
import { type Rpc, startRpc } from "./pi/rpc.ts";
import { startTerminal, type Terminal } from "./pi/terminal.ts";
import { createSandbox, type Files, type Sandbox } from "./sandbox.ts";

const BASE_PATHS: Partial<Record<Api, string>> = { "anthropic-messages": "", "pi-messages": "/radius" };

/** Pi reads the account's id out of a Codex token. */
const CODEX_TOKEN = `e30.${btoa('{"https://api.openai.com/auth":{"chatgpt_account_id":"scripted"}}')}.unsigned`;

/** Its launch options are the defaults of every Pi that the scene starts. */
export interface SceneOptions extends LaunchOptions, ServerOptions {
  files?: Files;
  model?: Script;
  api?: Api;
  /** In place of `scripted`, where Pi does something for one provider alone. */
  provider?: string;
  /** Merged into each model of models.json, as in `{ contextWindow: 30_000, compat: { … } }`. */
  modelConfig?: object;
  /** Merged into Pi's settings.json. */
  settings?: object;
}

/** A scratch home and project, the models `scripted/main` and `scripted/other`, and ways to run real Pi there. */
export interface Scene extends Sandbox {
  url: string;
  /** Every request so far, in the order of arrival. */
  requests: Request[];
  /** The path of every GET so far. */
  lookups: string[];
  /** Each prompt is a run of its own in the same session. */
  print(prompts: string | string[], options?: LaunchOptions): Promise<PrintResult>;
  rpc(options?: LaunchOptions): Rpc;
  terminal(options?: LaunchOptions & { columns?: number; rows?: number }): Promise<Terminal>;
  close(): Promise<void>;
}

export async function createScene(options: SceneOptions = {}): Promise<Scene> {
  const { api = "openai-completions" } = options;
  const server = await startModel(options.model ?? (() => "done"), options);
  const model = (id: string): object => ({
    id,
    reasoning: true,
    contextWindow: 200_000,
    cost: { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 },
    ...options.modelConfig,
  });
  const baseUrl = server.url + (BASE_PATHS[api] ?? "/v1");
  const { provider = "scripted" } = options;
  const apiKey = api === "openai-codex-responses" ? CODEX_TOKEN : "scripted";
  const sandbox = createSandbox({
    "~/.pi/agent/models.json": JSON.stringify({
      providers: { [provider]: { api, baseUrl, apiKey, models: [model("main"), model("other")] } },
    }),
    "~/.pi/agent/settings.json": JSON.stringify({
      defaultProvider: provider,
      defaultModel: "main",
      retry: { maxRetries: 2, baseDelayMs: 5 },
      ...options.settings,
    }),
    ...options.files,
  });
  if (api === "bedrock-converse-stream")
    Object.assign(sandbox.env, { AWS_BEDROCK_FORCE_HTTP1: "1", AWS_EC2_METADATA_DISABLED: "true" });
  const closing = new AbortController();
  const exits: Promise<unknown>[] = [];
  const launch = (more?: LaunchOptions) => launchOf(sandbox, { ...options, ...more }, closing.signal);
  return {
    ...sandbox,
    url: server.url,
    requests: server.requests,
    lookups: server.lookups,
    print: (prompts, more) => runPrint(launch(more), [prompts].flat()),
    rpc(more) {
      const rpc = startRpc(launch(more));
      exits.push(rpc.exited);
      return rpc;
    },
    terminal: (more) => startTerminal(launch(more), more?.columns ?? 100, more?.rows ?? 40),
    async close() {
      closing.abort();
      await Promise.all([...exits, server.stop()]);
      sandbox.remove();
      if (server.errors.length > 0) throw new Error("The model's script threw", { cause: server.errors[0] });
    },
  };
}

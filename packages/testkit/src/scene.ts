import type { Api, Request } from "./model/request.ts";
import { type Script, type ServerOptions, startModel } from "./model/server.ts";
import { type LaunchOptions, launchOf } from "./pi/launch.ts";
import { type PrintResult, runPrint } from "./pi/print.ts";
import { type Rpc, startRpc } from "./pi/rpc.ts";
import { startTerminal, type Terminal } from "./pi/terminal.ts";
import { createSandbox, type Files, type Sandbox } from "./sandbox.ts";

/** Its launch options are the defaults of every Pi that the scene starts. */
export interface SceneOptions extends LaunchOptions, ServerOptions {
  files?: Files;
  model?: Script;
  api?: Api;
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
  const baseUrl = api === "anthropic-messages" ? server.url : `${server.url}/v1`;
  const sandbox = createSandbox({
    "~/.pi/agent/models.json": JSON.stringify({
      providers: { scripted: { api, baseUrl, apiKey: "scripted", models: [model("main"), model("other")] } },
    }),
    "~/.pi/agent/settings.json": JSON.stringify({
      defaultProvider: "scripted",
      defaultModel: "main",
      retry: { maxRetries: 2, baseDelayMs: 5 },
      ...options.settings,
    }),
    ...options.files,
  });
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

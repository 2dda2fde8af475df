import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { fileURLToPath } from "node:url";
import type { Request } from "../model/request.ts";
import { inFull, type Script } from "../model/server.ts";
import { until } from "../until.ts";
import { type LlamaProgram, modelFile } from "./install.ts";
import { CONTEXT_TOKENS } from "./model.ts";

/** The files in templates/. `strip-reasoning` puts tools first, and drops the reasoning before the last user message. */
export type Template = "strip-reasoning" | "tools-before" | "tools-after";

export interface Prefill {
  request: Request;
  /** The request's tokens, and how many of them the server had to process. */
  prompt: number;
  processed: number;
}

export interface Llama {
  /** Every request so far, in the order in which it was served. */
  prefills: Prefill[];
  /** Has the server really prefill each request. `script` then gives the reply, and Pi gets the server's figures. */
  behind(script: Script): Script;
  stop(): Promise<void>;
}

/** Starts a llama-server of its own on loopback, with one slot and one thread. */
export async function startLlama(program: LlamaProgram, template: Template, moreArgs: string[] = []): Promise<Llama> {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const templateFile = fileURLToPath(new URL(`templates/${template}.jinja`, import.meta.url));
  const args = [
    ...["-m", modelFile(), "--jinja", "--chat-template-file", templateFile, "--host", "127.0.0.1", "--port", `${port}`],
    ...`-c ${CONTEXT_TOKENS} -np 1 -t 1 -tb 1 -fa on --fit off --no-warmup --no-webui --offline`.split(" "),
    ...moreArgs,
  ];
  const env = { ...process.env, OMP_NUM_THREADS: "1", MKL_NUM_THREADS: "1" };
  const server = spawn(program.path, args, { env, stdio: ["ignore", "ignore", "pipe"] });
  let log = "";
  server.stderr.on("data", (chunk) => (log = (log + chunk).slice(-3000)));
  await once(server, "spawn");
  const exited = once(server, "exit");
  const stop = async (): Promise<void> => {
    server.kill("SIGKILL");
    await exited;
  };
  const ready = async (): Promise<boolean> => {
    if (server.exitCode !== null || server.signalCode) throw new Error(`llama-server ended at once:\n${log}`);
    return (await fetch(`${url}/health`).catch(() => undefined))?.ok ?? false;
  };
  await until(ready, () => `llama-server:\n${log}`).catch(async (error) => {
    await stop();
    throw error;
  });

  const prefills: Prefill[] = [];
  // One slot serves one request at a time anyway. Our own queue makes that order the order of arrival.
  let queue: Promise<unknown> = Promise.resolve();
  const behind: Llama["behind"] = (script) => async (request) => {
    const served = queue.then(() => prefill(url, request));
    queue = served.catch(() => undefined);
    const { prompt, processed } = await served;
    prefills.push({ request, prompt, processed });
    return { ...inFull(await script(request)), usage: { prompt, cached: prompt - processed } };
  };
  return { prefills, behind, stop };
}

async function prefill(url: string, request: Request): Promise<Omit<Prefill, "request">> {
  const { stream_options: _streaming, ...body } = request.body;
  const response = await fetch(`${url}/v1/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ ...body, stream: false, max_tokens: 1, max_completion_tokens: 1 }),
  });
  if (!response.ok) throw new Error(`llama-server refused request ${request.index}: ${await response.text()}`);
  const { usage, timings } = (await response.json()) as {
    usage: { prompt_tokens: number };
    timings: { prompt_n: number };
  };
  return { prompt: usage.prompt_tokens, processed: timings.prompt_n };
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

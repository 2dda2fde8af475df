import { existsSync, mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { readdir, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { writePrivate } from "@pi-kin/prompt-sections/files";
import type { RunState } from "../data/run.ts";
import type { Spec } from "../data/spec.ts";
import type { Parent } from "../pi/parent.ts";
import { toParent } from "../wording.ts";
import { storedSpec } from "./transcript.ts";

const MAX_RESULT_BYTES = 50_000;
const KEEP_MS = 30 * 24 * 60 * 60 * 1000;

/** A session's files: a transcript for each run, and the parent's requests that children open with. */
export class Store {
  private readonly home: string;
  private readonly folder: string;
  private readonly temporary: boolean;

  constructor({ agentDir, sessionId, ctx }: Parent) {
    this.home = join(agentDir, "pi-kin");
    // Under `--no-session` the user wants no conversation kept.
    this.temporary = !ctx.sessionManager.getSessionFile();
    this.folder = this.temporary
      ? mkdtempSync(join(tmpdir(), "pi-kin-subagents-"))
      : join(this.home, "subagents", sessionId);
  }

  /** Returns the transcript's path. */
  save(spec: Spec, seed: string, prefix: AgentMessage[] | undefined): string {
    const transcript = join(this.folder, `${spec.id}.jsonl`);
    const prefixFile = spec.head.kind === "parent" && join(this.folder, spec.head.prefixFile);
    if (prefixFile && !existsSync(prefixFile)) writePrivate(prefixFile, JSON.stringify({ version: 1, prefix }));
    writePrivate(transcript, seed);
    return transcript;
  }

  /** What `resume` needs. Throws the cause when it is not there. */
  load({ transcript }: RunState): { spec: Spec; prefix?: AgentMessage[] } {
    const { spec } = opened<{ spec: Spec }>(storedSpec(transcript));
    if (spec.head.kind === "own") return { spec };
    const prefixFile = join(dirname(transcript), spec.head.prefixFile);
    return { spec, ...opened<{ prefix: AgentMessage[] }>(JSON.parse(readFileSync(prefixFile, "utf8"))) };
  }

  sizeOf(transcript: string): number {
    return statSync(transcript).size;
  }

  /** Cuts a result at 50 KB, and puts the whole in a file. */
  cap({ id, leg }: RunState, text: string): string {
    if (Buffer.byteLength(text) <= MAX_RESULT_BYTES) return text;
    const head = new TextDecoder().decode(Buffer.from(text).subarray(0, MAX_RESULT_BYTES), { stream: true });
    const file = join(this.home, "results", `${id}-${leg}.md`);
    try {
      writePrivate(file, text);
      return head + toParent.cut(file);
    } catch (error) {
      return head + toParent.cutAndLost((error as Error).message);
    }
  }

  /** Removes other sessions' folders, and cut results, in which nothing was written for 30 days. */
  async prune(): Promise<void> {
    const inside = async (folder: string): Promise<string[]> =>
      (await readdir(folder).catch(() => [])).map((name) => join(folder, name));
    const isOld = async (path: string): Promise<boolean> => (await stat(path)).mtimeMs < Date.now() - KEEP_MS;
    for (const path of [
      ...(await inside(join(this.home, "subagents"))),
      ...(await inside(join(this.home, "results"))),
    ]) {
      try {
        if (path === this.folder || !(await isOld(path))) continue;
        if ((await Promise.all((await inside(path)).map(isOld))).every(Boolean)) await rm(path, { recursive: true });
      } catch {
        // Another Pi was pruning too.
      }
    }
  }

  close(): void {
    if (this.temporary) rmSync(this.folder, { recursive: true, force: true });
  }
}

function opened<Content>(stored: unknown): Content {
  if (!stored) throw new Error("its transcript has been pruned or removed");
  const { version, ...content } = stored as { version: number };
  if (version !== 1) throw new Error("a newer version of this extension stored it");
  return content as Content;
}

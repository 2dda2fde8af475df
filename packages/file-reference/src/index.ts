import { lstatSync } from "node:fs";
import { type ExtensionAPI, type ExtensionContext, getAgentDir } from "@earendil-works/pi-coding-agent";
import { addContextFiles, ask, type ContextFile, isSupportedPi, isTrusted, warn } from "@pi-kin/prompt-sections";
import { printable } from "@pi-kin/prompt-sections/text";
import type { Copy, Session } from "./copy.ts";

let loading: Promise<typeof import("./copy.ts")> | undefined;

export default function fileReference(pi: ExtensionAPI): void {
  if (!isSupportedPi()) return;
  // Not in the module, which children share. A session that imports nothing of its own has no `session`.
  let session: Session | undefined;
  let copy: Promise<Copy> | undefined;

  function copyOf(ctx: ExtensionContext, contextFiles: readonly ContextFile[]): Promise<Copy> | undefined {
    if (copy || !session) return copy;
    const [current, files] = [session, [...contextFiles]];
    loading ??= import("./copy.ts");
    copy = loading.then(({ takeCopy }) => takeCopy(current, ctx, files));
    return copy;
  }

  pi.on("session_start", async (_event, ctx) => {
    session = copy = undefined;
    const identity = await ask(pi.events, "identity", null);
    if (identity.status === "failed") return warn(ctx, `${identity.problem} References are skipped.`);
    const child = identity.status === "answered" ? identity.value : undefined;
    if (child?.inheritsContext) return;
    // A child with its own context files works in another project, which its parent's trust does not cover.
    const trusted = !child && isTrusted(ctx);
    session = { events: pi.events, agentDir: getAgentDir(), trusted, attended: child?.attended ?? ctx.hasUI };
  });

  pi.on("before_agent_start", async ({ systemPromptOptions: options }, ctx) => {
    if (copy || options.contextFiles.some(mayImport)) (await copyOf(ctx, options.contextFiles))?.withhold(options);
  });
  addContextFiles(pi, async () => (await copy)?.files() ?? []);

  // After the run, so that no request waits for the disk, and the agent's own edits are seen.
  pi.on("agent_end", async (_event, ctx) => (await copy)?.noticeChanges(ctx));

  pi.registerCommand("references", {
    description: "Show the files that @references bring in, or read them again with: refresh",
    // An offer of the finished word would swallow the Enter.
    getArgumentCompletions: (typed) =>
      typed !== "refresh" && "refresh".startsWith(typed) ? [{ value: "refresh", label: "refresh" }] : null,
    async handler(args, ctx) {
      const refresh = args.trim() === "refresh";
      if (args.trim() && !refresh) return warn(ctx, "Use /references or /references refresh.");
      const isFirst = !copy;
      const held = await copyOf(ctx, ctx.getSystemPromptOptions().contextFiles ?? []);
      if (!held) return warn(ctx, "This session imports no references of its own.");
      const text = printable(refresh && !isFirst ? await held.refresh(ctx) : held.tree());
      if (ctx.hasUI) ctx.ui.notify(text, "info");
      else process.stderr.write(`${text}\n`);
      await held.noticeChanges(ctx);
    },
  });
}

function mayImport({ path, content }: ContextFile): boolean {
  try {
    return /[@＠]/.test(content) || lstatSync(path).isSymbolicLink();
  } catch {
    return false; // Another extension's section has a name for a path.
  }
}

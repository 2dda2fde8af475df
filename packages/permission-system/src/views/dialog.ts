import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { afterTyping } from "@pi-kin/prompt-sections/typing";
import { askPlainly } from "./plain-dialog.ts";
import { titleOf } from "./plain-words.ts";
import { type Answer, askerOf, type Question } from "./question.ts";
import { TerminalDialog } from "./terminal-dialog.ts";

/** Asks with our own dialog in a terminal, and with Pi's plain ones over RPC, which is how a process child asks too. */
export async function askUser(question: Question, ctx: ExtensionContext): Promise<Answer> {
  if (ctx.mode !== "tui") return askPlainly(question, ctx);
  const { signal } = question;
  const title = titleOf(question);
  const open = async (): Promise<Answer | undefined> => {
    question.announce(title);
    return ctx.ui.custom<Answer | undefined>(
      (tui, theme, keys, done) => {
        if (signal.aborted) done(undefined);
        signal.addEventListener("abort", () => done(undefined), { once: true });
        return new TerminalDialog(question, { tui, theme, keys, done });
      },
      // A child's dialog may still be waiting for its parent's screen when the question is withdrawn.
      { blocked: { kind: "permission", message: title }, ...{ signal } },
    );
  };
  const answer = await afterTyping(ctx, { asker: askerOf(question), signal }, open);
  return answer ?? { kind: "none" };
}

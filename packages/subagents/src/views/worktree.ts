// A run's worktree on the screen: its line in a result's row, and the review that applies or discards its work.
import { homedir } from "node:os";
import { type ExtensionContext, rawKeyHint, type ThemeColor } from "@earendil-works/pi-coding-agent";
import { matchesKey } from "@earendil-works/pi-tui";
import { warn } from "@pi-kin/prompt-sections";
import { printable } from "@pi-kin/prompt-sections/text";
import type { RunState } from "../data/run.ts";
import { isLive } from "../data/run.ts";
import type { Work, Worktree } from "../data/worktree.ts";
import type { RunManager } from "../runs/manager.ts";
import { oneLine } from "../wording.ts";
import { applyWork, branchExists, diffOf, finishWork, uncommittedDeletions } from "../worktrees/take.ts";
import { NO_PAINT, type Paint, wrap } from "./format.ts";
import { showScreen, stepOf, within } from "./screen.ts";

type Choice = "apply" | "discard" | undefined;

/** A longer diff is cut, and its end names the git command that shows it whole. */
const MAX_LINES = { tui: 5000, rpc: 400 };
const FATES = { applied: "applied", discarded: "discarded", gone: "branch deleted" };

/** Whether the run has a branch that waits to be applied or discarded. */
export function hasWork(run: RunState): run is RunState & { work: Work; worktree: Worktree } {
  return Boolean(run.worktree && run.work && !run.work.fate) && !isLive(run);
}

/** The branch and the diffstat, to go under a run's line. */
export function workLines({ work, worktree, treeKept, status }: RunState, paint: Paint, width: number): string[] {
  const lines = [
    work &&
      [
        paint.fg(work.fate ? "dim" : "accent", work.branch),
        `${paint.fg("muted", `${work.files} file${work.files === 1 ? "" : "s"}`)} ${paint.fg("toolDiffAdded", `+${work.insertions}`)} ${paint.fg("toolDiffRemoved", `-${work.deletions}`)}`,
        work.fate && paint.fg("muted", FATES[work.fate]),
      ]
        .filter(Boolean)
        .join(paint.fg("dim", " · ")),
    treeKept && status !== "waiting" && worktree && paint.fg("warning", `Worktree kept at ${shown(worktree.path)}`),
  ];
  return lines.flatMap((line) => (line ? wrap(line, width) : []));
}

const shown = (path: string): string => printable(path.replace(homedir(), "~"));

/** Shows a finished run's diff, and applies or discards it as the user chooses. */
export async function reviewWork(manager: RunManager, id: string, ctx: ExtensionContext): Promise<void> {
  const run = manager.get(id);
  if (!hasWork(run)) return ctx.ui.notify(`"${oneLine(run.name)}" has no changes to review.`, "info");
  const { worktree, work } = run;
  const finish = async (fate: NonNullable<Work["fate"]>, message: string): Promise<void> => {
    manager.amend(id, await finishWork(worktree, work, fate));
    ctx.ui.notify(message, "info");
  };
  // The model can resume the run while a dialog is open.
  const checkUnchanged = (): void => {
    if (manager.get(id).leg !== run.leg) throw new Error("the run has been resumed since its diff was shown");
  };

  async function apply(): Promise<void> {
    const lost = oneLine((await uncommittedDeletions(worktree, work)).join(", "), 300);
    if (lost && !(await ctx.ui.confirm("Delete files that are in no commit?", `Applying deletes ${lost}.`))) return;
    checkUnchanged();
    const conflicts = await applyWork(worktree, work, false);
    if (conflicts.length === 0) return finish("applied", `Applied ${work.branch} to your files. Nothing is staged.`);
    const files = oneLine(conflicts.join(", "), 300);
    if (
      !(await ctx.ui.confirm(
        "Apply with conflict markers?",
        `Your own edits conflict with it in ${files}. A binary file stays as you have it.`,
      ))
    )
      return;
    checkUnchanged();
    await applyWork(worktree, work, true);
    warn(ctx, `Applied, with conflicts to resolve in ${files}. ${work.branch} stays until you discard it.`);
  }

  async function discard(): Promise<void> {
    const tree = run.treeKept ? `, and the worktree at ${shown(worktree.path)} with all that it holds` : "";
    if (!(await ctx.ui.confirm("Discard its work?", `This deletes the branch ${work.branch}${tree}.`))) return;
    checkUnchanged();
    await finish("discarded", `Discarded ${work.branch}.`);
  }

  try {
    if (!(await branchExists(worktree, work)))
      return await finish("gone", `${work.branch} has already been applied or deleted.`);
    const lines = diffLines(await diffOf(worktree, work), work, MAX_LINES[ctx.mode === "tui" ? "tui" : "rpc"]);
    const choice = await (ctx.mode === "tui" ? showDiff : chooseByMenu)(run, lines, ctx);
    if (choice) await (choice === "apply" ? apply() : discard());
  } catch (error) {
    warn(ctx, `${work.branch} stays, because ${oneLine((error as Error).message, 400)}.`);
  }
}

interface DiffLine {
  text: string;
  color: ThemeColor;
}

function diffLines(diff: string, { from, branch }: Work, most: number): DiffLine[] {
  const all = diff.split("\n", most + 1);
  let inHunks = false;
  const lines = all.slice(0, most).flatMap((line, n): DiffLine[] => {
    const text = printable(line.replace(/\r$/, "").slice(0, 1000)) + (line.length > 1000 ? "…" : "");
    if (text.startsWith("diff --git ")) {
      inHunks = false;
      const file: DiffLine = { text: text.replace(/^diff --git .*? "?b\/|"$/g, ""), color: "accent" };
      return n === 0 ? [file] : [{ text: "", color: "dim" }, file];
    }
    inHunks ||= text.startsWith("@@");
    if (!inHunks) return /^(index|---|\+\+\+|similarity|rename to)/.test(text) ? [] : [{ text, color: "dim" }];
    const colors: Record<string, ThemeColor> = { "+": "toolDiffAdded", "-": "toolDiffRemoved", "@": "dim" };
    return [{ text, color: colors[text[0] ?? ""] ?? "toolDiffContext" }];
  });
  const rest = `Cut at ${most} lines. For all of it: git diff ${from.slice(0, 12)} ${branch}`;
  return all.length > most ? [...lines, { text: rest, color: "warning" }] : lines;
}

function showDiff(run: RunState, diff: DiffLine[], ctx: ExtensionContext): Promise<Choice> {
  return showScreen<Choice>(ctx, ({ theme, keys, done }) => {
    let cache: { width: number; lines: string[] } | undefined;
    let [top, page] = [0, 1];
    function scroll(step: number): void {
      top = within(top + step, (cache?.lines.length ?? 0) - page);
    }
    return {
      scroll,
      invalidate() {
        cache = undefined;
      },
      render(width, height) {
        if (cache?.width !== width)
          cache = { width, lines: diff.flatMap(({ text, color }) => wrap(theme.fg(color, text), width, " ")) };
        const { lines } = cache;
        const head = workLines(run, theme, width).map((line) => line.slice(1));
        page = Math.max(1, height - head.length - 3);
        scroll(0);
        const scrolls = lines.length > page;
        const hints = [
          scrolls && rawKeyHint("↑↓", "scroll"),
          rawKeyHint("a", "apply"),
          rawKeyHint("x", "discard"),
          rawKeyHint("esc", "close"),
          scrolls && theme.fg("dim", `${top + page}/${lines.length}`),
        ];
        return [...head, "", ...lines.slice(top, top + page), "", ` ${hints.filter(Boolean).join("  ")}`];
      },
      handleInput(key) {
        if (matchesKey(key, "a")) done("apply");
        else if (matchesKey(key, "x")) done("discard");
        else scroll(matchesKey(key, "space") ? page : (stepOf(key, keys, page) ?? 0));
      },
    };
  });
}

/** An RPC client gets the diff as a notification, and a menu. */
async function chooseByMenu(run: RunState, diff: DiffLine[], ctx: ExtensionContext): Promise<Choice> {
  ctx.ui.notify(diff.map(({ text }) => text).join("\n"), "info");
  const title = workLines(run, NO_PAINT, 200).join("\n").trim();
  return (await ctx.ui.select(title, ["Apply", "Discard"]))?.toLowerCase() as Choice;
}

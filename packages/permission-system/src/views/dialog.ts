import type { ExtensionContext, ThemeColor } from "@earendil-works/pi-coding-agent";
import { wrapTextWithAnsi } from "@earendil-works/pi-tui";
import type { Call } from "../judge/call.ts";
import type { Approval, Verdict } from "../judge/verdict.ts";
import type { Session } from "../session/session.ts";
import { clip, explain } from "../wording.ts";
import { preview, shown, withTilde } from "./preview.ts";

export interface Question {
  call: Call;
  verdict: Verdict;
  session: Session;
  signal: AbortSignal;
  /** Who asks, where that is not this session's agent. */
  asker?: string;
}

export type Answer =
  | { kind: "yes"; scope: "once" | "session" | "project"; approvals: Approval[] }
  | { kind: "no"; reason?: string }
  /** The dialog was closed or withdrawn. */
  | { kind: "none" };

interface Line {
  text: string;
  colour: ThemeColor;
}

const DIFF_COLOURS: Record<string, ThemeColor> = { "+": "toolDiffAdded", "-": "toolDiffRemoved" };

const CHOICE = {
  once: "Yes, once",
  session: "Yes, for this session",
  project: "Yes, always in this project",
  edit: "Edit the pattern…",
  no: "No",
  reason: "No, with a reason…",
  more: "Show the next page",
} as const;

const MAX_LISTED = 30;
/** An approval of more patterns than this could not be read before it is given. */
const MAX_OFFERS = 6;
/** What Pi's frame, the choices and the footer take of the screen. */
const OTHER_ROWS = 20;

/** Asks with Pi's plain dialogs, which reach a terminal, an RPC client and a parent's screen alike. */
export async function askUser(question: Question, ctx: ExtensionContext): Promise<Answer> {
  const { signal } = question;
  let approvals = offersOf(question.verdict);
  const { call, session } = question;
  const body = shown(preview(call, session.now().policy, session.workspace));
  for (let page = 0; !signal.aborted; ) {
    const { title, pages } = titleOf(question, ctx, { body, approvals, page });
    const lasting = approvals.length > 0 ? [CHOICE.session, CHOICE.project, CHOICE.edit] : [];
    const choices = [CHOICE.once, ...lasting, CHOICE.no, CHOICE.reason];
    // The cursor starts on the first choice, so Enter reads on until the last page.
    const paged =
      pages === 1 ? choices : page % pages < pages - 1 ? [CHOICE.more, ...choices] : [...choices, CHOICE.more];
    switch (await ctx.ui.select(title, paged, { signal })) {
      case CHOICE.once:
        return { kind: "yes", scope: "once", approvals: [] };
      case CHOICE.session:
        return { kind: "yes", scope: "session", approvals };
      case CHOICE.project:
        return { kind: "yes", scope: "project", approvals };
      case CHOICE.no:
        return { kind: "no" };
      case CHOICE.reason:
        return { kind: "no", reason: (await ctx.ui.input("What should the model know?", "", { signal }))?.trim() };
      case CHOICE.edit:
        approvals = await edited(approvals, ctx);
        break;
      case CHOICE.more:
        page++;
        break;
      default:
        return { kind: "none" };
    }
  }
  return { kind: "none" };
}

function offersOf({ findings }: Verdict): Approval[] {
  const offers = new Map(findings.map(({ offer }) => [JSON.stringify(offer), offer]));
  return offers.size > MAX_OFFERS || findings.some(({ offer }) => !offer)
    ? []
    : [...offers.values()].filter((offer) => !!offer);
}

async function edited(approvals: Approval[], ctx: ExtensionContext): Promise<Approval[]> {
  const next: Approval[] = [];
  for (const approval of approvals) {
    const typed = await ctx.ui.editor(`Pattern for ${approval.surface} (* is any text)`, shown(approval.pattern));
    const pattern = typed?.trim();
    next.push(!pattern || pattern === shown(approval.pattern) ? approval : { surface: approval.surface, pattern });
  }
  return next;
}

function titleOf(
  { call, verdict, session, asker }: Question,
  ctx: ExtensionContext,
  { body, approvals, page }: { body: string; approvals: Approval[]; page: number },
): { title: string; pages: number } {
  const { identity, workspace } = session;
  const line = (text: string, length: number): string =>
    clip(shown(withTilde(text.slice(0, 1000), workspace)).replace(/\s*\n\s*/g, " "), length);
  // A child in another process cannot see the screen that will show its question.
  const width = (process.stdout.columns || 60) - 2;
  const { findings } = verdict;
  const whys = findings.map(({ by }) => explain(by));
  const facts = [
    ...findings
      .slice(0, MAX_LISTED)
      .flatMap(({ subject }, index) => [
        `Needs approval: ${line(subject, 100)}`,
        ...(whys[index] === whys[index + 1] ? [] : [`Why: ${line(whys[index] ?? "", 300)}`]),
      ]),
    ...(findings.length > MAX_LISTED ? [`…and ${findings.length - MAX_LISTED} more`] : []),
    ...approvals.map(({ surface, pattern, exact }) => {
      const label = `Pattern: ${surface} ${exact ? "exactly " : ""}`;
      // The command stands above in full, so its copy gets one row.
      const isCopy = exact && /^(bash|unchecked)$/.test(surface);
      return `${label}"${line(pattern, isCopy ? Math.max(20, width - label.length - 2) : 100)}"`;
    }),
  ];

  const room = Math.max(6, (process.stdout.rows || 36) - OTHER_ROWS);
  const factRows = facts.flatMap((text) => wrapTextWithAnsi(text, width)).length;
  const isWhole = ctx.mode === "rpc" && !identity;
  // A few facts stand on every page. More would leave no room for the call, so they are paged too.
  const pinned = isWhole || factRows <= room / 3;
  const isDiff = call.tool.name === "edit" || call.tool.name === "write";
  const content = body
    .split("\n")
    .map((text): Line => ({ text, colour: (isDiff && DIFF_COLOURS[text.charAt(0)]) || "text" }));
  const below = ["", ...facts].map((text): Line => ({ text, colour: "muted" }));
  // Few people page to the end of a diff, so its facts come first.
  const lines = pinned ? content : isDiff ? [...below.slice(1), ...content] : [...content, ...below];
  const pages = isWhole ? [lines] : paginate(lines, pinned ? room - factRows : room + 1, width);
  const index = page % pages.length;

  const paint = ({ text, colour }: Line): string =>
    ctx.mode === "tui" && !identity ? `\x1b[22m${ctx.ui.theme.fg(colour, text)}` : text;
  const who = asker ?? (identity ? `The ${line(identity.agent, 40)} agent` : "The main agent");
  const heading = `${who} asks to use ${line(call.tool.name, 80)}${pages.length > 1 ? ` (page ${index + 1} of ${pages.length})` : ""}`;
  const visible = [...(pages[index] ?? []), ...(pinned ? below : [])];
  return { title: [heading, ...visible.map(paint)].join("\n"), pages: pages.length };
}

/** Pages of about `room` rows. A line is cut only where it would not fit on a page of its own. */
function paginate(lines: Line[], room: number, width: number): Line[][] {
  const pages: Line[][] = [[]];
  const longest = Math.floor(room * width * 0.8);
  let used = 0;
  for (const { text: whole, colour } of lines) {
    for (let at = 0; at === 0 || at < whole.length; at += longest) {
      const text = whole.slice(at, at + longest);
      const rows = text.length * 2 <= width ? 1 : wrapTextWithAnsi(text, width).length;
      if (used > 0 && used + rows > room) {
        pages.push([]);
        used = 0;
      }
      pages.at(-1)?.push({ text, colour });
      used += rows;
    }
  }
  return pages;
}

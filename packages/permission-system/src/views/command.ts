import { basename } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { warn } from "@pi-kin/prompt-sections";
import type { JudgeContext } from "../judge/verdict.ts";
import { policyFiles } from "../policy/load.ts";
import { MODE_NAMES, MODES, nextMode, parseMode } from "../policy/modes.ts";
import { readApprovals, revokeApproval, type StoredApproval } from "../session/approvals.ts";
import { logFile, recorded } from "../session/log.ts";
import type { Session } from "../session/session.ts";
import { chooseMode } from "../session/shared-approvals.ts";
import { clip, ruleText } from "../wording.ts";
import { shown, withTilde } from "./preview.ts";
import { showState } from "./status.ts";

const RECENT = 10;

const BUILT_IN = [
  "Built in",
  "  deny: secrets (.env, keys, credentials)",
  "  allow: reading in the project, delegating, Pi's docs",
  "  ask: edits, other commands, paths outside the project",
];

/** `/permissions`, `/permissions MODE`, `/permissions mode` and `/permissions revoke`. */
export async function runPermissionsCommand(args: string, session: Session, ctx: ExtensionContext): Promise<void> {
  const say = (text: string): void => {
    const safe = shown(withTilde(text, session.workspace));
    if (ctx.hasUI) ctx.ui.notify(safe, "info");
    else process.stderr.write(`${safe}\n`);
  };
  const word = args.trim();
  if (!word) return say(overview(session, session.now()));
  if (word === "revoke") return revoke(session, ctx, say);
  const labels = MODE_NAMES.map((name) => `${name}: ${MODES[name]}`);
  const name =
    word === "mode" ? (await ctx.ui.select("Permission mode", labels))?.split(":")[0] : word.replace(/^mode\s+/, "");
  if (name === undefined) return;
  const mode = parseMode(name);
  if (!mode) return warn(ctx, `/permissions takes ${MODE_NAMES.join(", ")}, mode or revoke, not "${name}".`);
  chooseMode(session.shared, mode);
  showState(session, ctx);
  say(`Mode: ${mode} (${MODES[mode]})`);
}

export function cycleMode(session: Session, ctx: ExtensionContext): void {
  chooseMode(session.shared, nextMode(session.now().mode));
  showState(session, ctx);
}

function approvalsOf({ folders }: Session): { label: string; approval: StoredApproval }[] {
  return Object.entries(folders).flatMap(([scope, folder]) =>
    readApprovals(folder).map((approval) => {
      const { surface, exact, pattern } = approval;
      return {
        label: `${surface} ${exact ? "exactly " : ""}"${clip(pattern.replaceAll("\n", " "), 200)}" (${scope === "everywhere" ? "every project" : `this ${scope}`})`,
        approval,
      };
    }),
  );
}

function overview(session: Session, { policy, mode, workspace }: JudgeContext): string {
  const files = Map.groupBy(policy.rules, ({ file }) => file);
  const rules = [...files].flatMap(([file, own]) => [
    own.every(({ onlyTightens }) => onlyTightens) ? `${file} (can only tighten)` : file,
    ...own.map((rule) => `  ${ruleText(rule)}`),
  ]);
  const logged = recorded(logFile(workspace.agentDir), basename(session.shared.folder));
  const decisions = [...logged, ...session.unlogged].slice(-RECENT).map(({ outcome, agent, tool, call, why }) => {
    const what = `  ${outcome}: ${agent ? `[${agent}] ` : ""}${tool} ${clip(call.replace(/\s+/g, " "), 80)}`.trimEnd();
    return outcome === "allowed" ? what : `${what}\n    ${why}`;
  });
  const approvals = approvalsOf(session).map(({ label }) => `  ${label}`);
  const sections = [
    [`Mode: ${mode} (${MODES[mode]})`],
    [...BUILT_IN, ...(rules.length > 0 ? rules : [`No rules of yours. They go in ${policyFiles(workspace)[0]}`])],
    policy.warnings,
    approvals.length > 0 ? ["Approvals", ...approvals] : [],
    decisions.length > 0 ? ["Recent decisions", ...decisions] : [],
    ["/permissions mode sets the mode.", "/permissions revoke takes an approval back."],
  ];
  return sections.flatMap((lines) => (lines.length > 0 ? [lines.join("\n")] : [])).join("\n\n");
}

async function revoke(session: Session, ctx: ExtensionContext, say: (text: string) => void): Promise<void> {
  const approvals = approvalsOf(session);
  if (approvals.length === 0) return say("There is no approval to revoke.");
  const labels = approvals.map(({ label }, index) => `${index + 1}. ${shown(withTilde(label, session.workspace))}`);
  const chosen = approvals[labels.indexOf((await ctx.ui.select("Revoke which approval?", labels)) ?? "")];
  if (!chosen) return;
  revokeApproval(chosen.approval);
  say(`Revoked: ${chosen.label}`);
}

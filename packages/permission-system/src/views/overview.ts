import { basename } from "node:path";
import { type Policy, policyFiles } from "../policy/load.ts";
import { MODES } from "../policy/modes.ts";
import { readApprovals, type StoredApproval } from "../session/approvals.ts";
import { logFile, recorded } from "../session/log.ts";
import type { Session } from "../session/session.ts";
import { clip, ruleText } from "../wording.ts";

const RECENT = 10;

const BUILT_IN = [
  "Built in",
  "  deny: secrets (.env, keys, credentials)",
  "  allow: reading in the project, delegating, Pi's docs",
  "  ask: edits, other commands, paths outside the project",
];

const HINTS = ["/permissions mode, or alt+m, sets the mode.", "/permissions revoke takes an approval back."];

/** What `/permissions` prints. */
export function overview(session: Session, sandbox: string[]): string {
  const { policy, mode, workspace } = session.now();
  const rules = rulesByFile(policy);
  const { unusedAllows, notes, neverAsks } = policy.claude;
  const sections = [
    [
      `Mode: ${mode} (${MODES[mode]})`,
      ...sandbox,
      ...(neverAsks ? ["Claude Code's dontAsk refuses what would ask, until you set a mode."] : []),
    ],
    [...BUILT_IN, ...(rules.length > 0 ? rules : [`No rules of yours. They go in ${policyFiles(workspace)[0]}`])],
    unusedAllows > 0
      ? [`Claude Code's allow rules (${unusedAllows}) are not used. /permissions claude all uses them.`]
      : [],
    titled("Not understood or not used", notes),
    policy.warnings,
    titled(
      "Approvals",
      approvalsOf(session).map(({ label }) => label),
    ),
    titled("Recent decisions", recentDecisions(session)),
    HINTS,
  ];
  return sections.flatMap((lines) => (lines.length > 0 ? [lines.join("\n")] : [])).join("\n\n");
}

const titled = (title: string, lines: string[]): string[] =>
  lines.length > 0 ? [title, ...lines.map((line) => `  ${line}`)] : [];

function rulesByFile({ rules, callRules }: Policy): string[] {
  const files = Map.groupBy([...rules, ...callRules.map(({ rule }) => rule)], ({ file }) => file);
  return [...files].flatMap(([file, own]) => {
    // One of Claude Code's rules may have become several of ours, in another order.
    const isClaudes = own.some(({ written }) => written !== undefined);
    const texts = (isClaudes ? own.toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0)) : own).map(ruleText);
    const onlyTightens = !isClaudes && own.every((rule) => rule.onlyTightens);
    return titled(onlyTightens ? `${file} (can only tighten)` : file, [...new Set(texts)]);
  });
}

export function approvalsOf({ folders }: Session): { label: string; approval: StoredApproval }[] {
  return Object.entries(folders).flatMap(([scope, folder]) =>
    readApprovals(folder).map((approval) => {
      const { surface, exact, pattern } = approval;
      const reach = scope === "everywhere" ? "every project" : `this ${scope}`;
      return {
        label: `${surface} ${exact ? "exactly " : ""}"${clip(pattern.replaceAll("\n", " "), 200)}" (${reach})`,
        approval,
      };
    }),
  );
}

function recentDecisions({ workspace, shared, unlogged }: Session): string[] {
  const logged = recorded(logFile(workspace.agentDir), basename(shared.folder));
  return [...logged, ...unlogged].slice(-RECENT).map(({ outcome, agent, tool, call, why }) => {
    const what = `${outcome}: ${agent ? `[${agent}] ` : ""}${tool} ${clip(call.replace(/\s+/g, " "), 80)}`.trimEnd();
    return outcome === "allowed" ? what : `${what}\n    ${why}`;
  });
}

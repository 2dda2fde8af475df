import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { warn } from "@pi-kin/prompt-sections";
import { sandboxProblem } from "../sandbox/state.ts";
import type { Session } from "../session/session.ts";

/** Brings the footer up to date, and warns once about each fault of a policy file. */
export function showState(session: Session, ctx: ExtensionContext, { policy, mode } = session.now()): void {
  const { shown, identity } = session;
  const { noYolo } = policy.claude;
  const isYoloRefused = noYolo && !identity && session.shared.mode === "yolo";
  const refusal = isYoloRefused ? [`Yolo mode is turned off by "disableBypassPermissionsMode" in ${noYolo}.`] : [];
  const fresh = [...policy.warnings, ...refusal].filter((text) => !shown.warnings.has(text));
  for (const text of fresh) shown.warnings.add(text);
  if (fresh.length > 0) warn(ctx, fresh.join("\n"));

  const footer = `permissions: ${mode}${mode === "sandbox" && sandboxProblem(ctx) ? " unavailable, asking" : ""}`;
  if (identity || footer === shown.footer) return;
  shown.footer = footer;
  // Pi puts only a space between the items of different extensions.
  ctx.ui.setStatus("permissions", ctx.mode === "tui" ? `[${footer}]` : footer);
}

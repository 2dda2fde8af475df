// What both dialogs, the terminal's and the plain one, are asked and answer.
import type { Call } from "../judge/call.ts";
import type { Approval, Verdict } from "../judge/verdict.ts";
import type { Mode } from "../policy/modes.ts";
import type { Scope, Session } from "../session/session.ts";
import { clip } from "../wording.ts";
import type { OfferedMode } from "./choices.ts";
import { shown, withTilde } from "./preview.ts";

export interface Question {
  call: Call;
  verdict: Verdict;
  session: Session;
  signal: AbortSignal;
  /** Who asks, where that is not this session's agent. */
  asker?: string;
  /** A mode in which the call would not ask. Only the terminal's dialog offers it. */
  modeOffer?: OfferedMode;
  /** Tells listeners of the question. `title` is how the parent's guard will know a child's dialog. */
  announce(title: string): void;
}

export type Answer =
  | { kind: "yes"; scope: "once" | Scope; approvals: Approval[] }
  | { kind: "no"; reason?: string }
  /** Set this mode, and judge the call again. */
  | { kind: "mode"; mode: Mode }
  /** The dialog was closed or withdrawn. */
  | { kind: "none" }
  | { kind: "timeout" };

/** Text from a call or a rule, as one line that is safe on a screen. */
export const oneLine = (text: string, length: number, { workspace }: Session): string =>
  clip(shown(withTilde(text.slice(0, 1000), workspace)).replace(/\s*\n\s*/g, " "), length);

export const askerOf = ({ asker, session }: Question): string =>
  asker ?? (session.identity ? `The ${oneLine(session.identity.agent, 40, session)} agent` : "The main agent");

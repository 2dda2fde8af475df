import type { ExtensionContext, SessionShutdownEvent, SessionStartEvent } from "@earendil-works/pi-coding-agent";
import type { Identity } from "@pi-kin/prompt-sections";
import { createLedger, type Ledger, type Row, type Thread } from "./ledger.ts";

type Session = ExtensionContext["sessionManager"];

/** How many ended children keep their last request, in case they are resumed. */
const RESUMABLE = 8;

/** What the main session and its children in this process share. It outlives `/reload`, `/new` and `/resume`. */
export interface Family {
  ledger: Ledger;
  main: Thread;
  ended: Map<string, Thread>;
  /** The causes that the user has had a notice for. */
  announced: Set<string>;
  reportFile?: string;
  /** Set while a main session is there to show a new row. */
  onRow?: (family: Family, row: Row) => void;
}

/** One session's place in a family. */
export interface Seat {
  sessionId: string;
  family: Family;
  thread: Thread;
}

interface Registry {
  /** By the main session's id. Weak, because other extensions start sessions and may never shut them down. */
  families: Map<string, WeakRef<Family>>;
  /** The family whose main session has shut down, and is about to be replaced. */
  handedOver?: Family;
}

// On the global object, because `/reload` loads this module anew. Change the key when the shapes above change.
const KEY = Symbol.for("pi-kin.cache-inspector.1");

function registry(): Registry {
  const shared = globalThis as { [KEY]?: Registry };
  shared[KEY] ??= { families: new Map() };
  return shared[KEY];
}

/** Seats a main session, in its predecessor's family if it has one. */
export function openFamily(sessionId: string, reason: SessionStartEvent["reason"], onRow: Family["onRow"]): Seat {
  const all = registry();
  let family = reason === "startup" ? undefined : all.handedOver;
  if (family) {
    all.handedOver = undefined;
    if (reason === "reload") family.main.occasion ??= "reload";
    else family.main.occasion = "session";
  }
  family ??= { ledger: createLedger(), main: {}, ended: new Map(), announced: new Set() };
  family.onRow = onRow;
  for (const [id, known] of all.families) if (!known.deref()) all.families.delete(id);
  all.families.set(sessionId, new WeakRef(family));
  return { sessionId, family, thread: family.main };
}

/** Seats a child. One whose parent is in another process gets no seat, and so records and shows nothing. */
export function joinFamily(session: Session, { parentSessionId, name, sharesHead }: Identity): Seat | undefined {
  const sessionId = session.getSessionId();
  const family = registry().families.get(parentSessionId)?.deref();
  if (!family) return undefined;
  const thread = family.ended.get(sessionId) ?? { child: { name, sharesHead }, last: originOf(session, family.main) };
  family.ended.delete(sessionId);
  return { sessionId, family, thread };
}

/** The parent's last request, unless the child is resumed, or waited in a queue while the parent's prefix broke. */
function originOf(child: Session, parent: Thread): Thread["last"] {
  const createdAt = Date.parse(child.getHeader()?.timestamp ?? "");
  const hasAnswered = child
    .getEntries()
    .some(
      (entry) => entry.type === "message" && entry.message.role === "assistant" && entry.message.timestamp > createdAt,
    );
  return hasAnswered || (parent.brokeAt ?? 0) > createdAt ? undefined : parent.last;
}

export function leaveFamily({ sessionId, family, thread }: Seat, reason: SessionShutdownEvent["reason"]): void {
  if (thread.child) {
    family.ended.set(sessionId, thread);
    for (const id of [...family.ended.keys()].slice(0, -RESUMABLE)) family.ended.delete(id);
    return;
  }
  family.onRow = undefined;
  if (reason !== "quit") registry().handedOver = family;
}

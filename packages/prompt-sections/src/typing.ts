// Keeps a terminal dialog from taking keys that were meant for something else.
import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionContext, ExtensionUIContext } from "@earendil-works/pi-coding-agent";
import { decodePrintableKey, isKeyRelease, matchesKey, parseKey, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { printable } from "./text.ts";

/** Nobody reads a dialog and answers it sooner than this after it appears. */
const REACTION_MS = 400;
/** A pause this long ends a burst of typing. */
export const TYPING_PAUSE_MS = 800;
/** People pause longer before the Enter that sends what they typed. */
export const SENDING_PAUSE_MS = 3000;
/** Longer than the gap between the repeats of a held key. */
const REPEAT_MS = 250;
const FOLLOW_UP_MS = 1000;
const POLL_MS = 50;
const SHOW_NOW = "alt+a";
const WIDGET = "pi-kin-question";

export interface DialogOptions {
  /** Who asks, as the subject of a sentence. */
  asker: string;
  /** Withdraws the dialog. `open` must close what it has opened. */
  signal: AbortSignal;
  /** The characters that a dialog of choices acts on. Any other shows that the user is typing, and has not seen it. */
  characters?: string;
  /** The dialog takes text. It opens at once if it follows the same asker's last dialog, which the user just answered. */
  takesText?: boolean;
}

interface Dialogs {
  queue: Promise<unknown>;
  last?: { asker: string; closedAt: number };
}

/** On the global object, because each package carries its own copy of this module. */
function dialogs(): Dialogs {
  const shared = globalThis as { [key: symbol]: Dialogs | undefined };
  const key = Symbol.for("pi-kin.dialogs.1");
  shared[key] ??= { queue: Promise.resolve() };
  return shared[key];
}

/**
 * Opens a dialog once the editor is empty and earlier dialogs have closed, and drops the keys that were already on their
 * way. Undefined when it was withdrawn. Never call it from inside `open`.
 */
export function afterTyping<T>(
  ctx: Pick<ExtensionContext, "mode" | "ui">,
  options: DialogOptions,
  open: () => Promise<T>,
): Promise<T | undefined> {
  const { asker, signal } = options;
  if (ctx.mode !== "tui" || !ownsTerminal(ctx.ui)) return unlessWithdrawn(open(), signal);
  const state = dialogs();
  const shown = state.queue.then(async () => {
    if (signal.aborted) return undefined;
    const isFollowUp = state.last?.asker === asker && Date.now() - state.last.closedAt < FOLLOW_UP_MS;
    const answer = await (options.takesText && isFollowUp
      ? unlessWithdrawn(open(), signal)
      : guarded(ctx.ui, options, open));
    state.last = answer === undefined ? undefined : { asker, closedAt: Date.now() };
    return answer;
  });
  state.queue = shown.catch(() => undefined);
  return unlessWithdrawn(shown, signal);
}

/** The text that a key press or a paste would insert. */
export function typedText(data: string): string | undefined {
  if (isKeyRelease(data)) return undefined;
  return data.startsWith("\x1b[200~") || /^\P{Cc}+$/u.test(data) ? data : decodePrintableKey(data);
}

const isKeyPress = (data: string): boolean => !isKeyRelease(data) && !!(typedText(data) ?? parseKey(data));

/** A child's widgets are never built. Its dialogs are held back by the session that shows them. */
function ownsTerminal(ui: ExtensionUIContext): boolean {
  let isBuilt = false;
  ui.setWidget(`${WIDGET}-probe`, () => {
    isBuilt = true;
    return { render: () => [], invalidate: () => undefined };
  });
  ui.setWidget(`${WIDGET}-probe`, undefined);
  return isBuilt;
}

/** Pi never settles a dialog that a reload has removed. */
function unlessWithdrawn<T>(work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const leave = (): void => resolve(undefined);
    if (signal.aborted) leave();
    signal.addEventListener("abort", leave, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", leave));
  });
}

async function guarded<T>(
  ui: ExtensionUIContext,
  options: DialogOptions,
  open: () => Promise<T>,
): Promise<T | undefined> {
  const notice = showNotice(ui);
  try {
    await editorIsFree(ui, options, notice);
    if (options.signal.aborted) return undefined;
    const stop = dropEarlyKeys(ui, options, notice);
    try {
      return await unlessWithdrawn(open(), options.signal);
    } finally {
      stop();
    }
  } finally {
    ui.setWidget(WIDGET, undefined);
  }
}

interface Notice {
  say(text: string): void;
  /** The component that gets the keys. */
  focus(): unknown;
}

/** A line above the editor, which takes no room while it says nothing. */
function showNotice(ui: ExtensionUIContext): Notice {
  let text = "";
  let screen: { requestRender(): void; getFocusedComponent?(): unknown } | undefined;
  ui.setWidget(WIDGET, (tui, theme) => {
    screen = tui;
    return {
      render: (width) => (text ? wrapTextWithAnsi(text, width - 2).map((row) => ` ${theme.fg("warning", row)}`) : []),
      invalidate: () => undefined,
    };
  });
  return {
    say(next) {
      if (next !== text) screen?.requestRender();
      text = next;
    },
    focus: () => screen?.getFocusedComponent?.(),
  };
}

async function editorIsFree(ui: ExtensionUIContext, { asker, signal }: DialogOptions, notice: Notice): Promise<void> {
  let lastKeyAt = 0;
  let showNow = false;
  const unsubscribe = ui.onTerminalInput((data) => {
    if (isKeyPress(data)) lastKeyAt = Date.now();
    if (!matchesKey(data, SHOW_NOW)) return undefined;
    showNow = true;
    return { consume: true };
  });
  const isBusy = (): boolean => ui.getEditorText() !== "" || Date.now() - lastKeyAt < REACTION_MS;
  while (!signal.aborted && !showNow && isBusy()) {
    notice.say(
      `${printable(asker)} is waiting to ask you. Send or clear your text, or press ${SHOW_NOW} to answer first.`,
    );
    await sleep(POLL_MS);
  }
  unsubscribe();
  notice.say("");
}

/** Drops keys from the moment that the dialog gets the focus until the user pauses. Gives the function that stops it. */
function dropEarlyKeys(ui: ExtensionUIContext, { characters }: DialogOptions, notice: Notice): () => void {
  const before = notice.focus();
  let focus = before;
  let dialog: unknown;
  let dropUntil = 0;
  let lastTextAt = 0;
  let draft = ui.getEditorText();
  const dropFor = (ms: number): void => {
    dropUntil = Math.max(dropUntil, Date.now() + ms);
  };
  // A dialog may take a while to build, and another may cover it and then close.
  const followFocus = (): void => {
    const current = notice.focus();
    if (current !== before) dialog ??= current;
    if (current !== focus && current === dialog) dropFor(REACTION_MS);
    focus = current;
  };
  let lastTick = 0;
  const timer = setInterval(() => {
    followFocus();
    draft = ui.getEditorText();
    // By the tick before, so that keys which piled up while Pi was busy have been read.
    if (dropUntil < lastTick) {
      dropUntil = 0;
      notice.say("");
    }
    lastTick = Date.now();
  }, POLL_MS).unref();
  const unsubscribe = ui.onTerminalInput((data) => {
    followFocus();
    if (!isKeyPress(data) || (dialog && focus !== dialog)) return undefined;
    const text = typedText(data);
    const isStray = text !== undefined && characters !== undefined && !characters.includes(text);
    const sendsText = matchesKey(data, "enter") && Date.now() - lastTextAt < SENDING_PAUSE_MS;
    const isDropped = dropUntil > 0 || isStray || sendsText;
    lastTextAt = isDropped && text ? Date.now() : 0;
    if (!isDropped) return undefined;
    dropFor(text || matchesKey(data, "backspace") ? TYPING_PAUSE_MS : REPEAT_MS);
    notice.say("Keys are ignored until you stop typing.");
    return { consume: true };
  });
  dropFor(REACTION_MS);
  return () => {
    clearInterval(timer);
    unsubscribe();
    // Pi puts back the text that the editor had when a dialog opened, which loses what an external editor wrote since.
    if (draft && !ui.getEditorText()) ui.setEditorText(draft);
  };
}

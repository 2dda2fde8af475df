// What the list and the viewer have in common: a frame in the editor's place that follows the runs.

import {
  DynamicBorder,
  type ExtensionContext,
  type KeybindingsManager,
  type Theme,
} from "@earendil-works/pi-coding-agent";
import { matchesKey, type TUI, truncateToWidth } from "@earendil-works/pi-tui";

const TICK_MS = 250;
/** The borders, Pi's footer and its line for "Working", and a little of the conversation. */
const ROWS_AROUND = 8;

export interface Screen {
  /** At most `height` lines. */
  render(width: number, height: number): string[];
  handleInput(input: string): void;
  scroll(lines: number): void;
  invalidate?(): void;
}

export interface ScreenTools<Choice> {
  tui: TUI;
  theme: Theme;
  keys: KeybindingsManager;
  done(choice: Choice): void;
}

/** Undefined when the user leaves. It is no overlay, which would cover a child's permission dialog. */
export function showScreen<Choice>(
  ctx: ExtensionContext,
  make: (tools: ScreenTools<Choice>) => Screen,
): Promise<Choice | undefined> {
  return ctx.ui.custom<Choice | undefined>((tui, theme, keys, done) => {
    const screen = make({ tui, theme, keys, done });
    const border = new DynamicBorder((line) => theme.fg("border", line));
    const ticker = setInterval(() => tui.requestRender(), TICK_MS).unref();
    return {
      capturesViewportInput: true,
      dispose: () => clearInterval(ticker),
      invalidate: () => screen.invalidate?.(),
      render: (width) => [
        ...border.render(width),
        ...screen
          .render(width, Math.max(6, tui.terminal.rows - ROWS_AROUND))
          .map((line) => truncateToWidth(line, width, "…")),
        ...border.render(width),
      ],
      handleInput(input) {
        if (keys.matches(input, "tui.select.cancel") || matchesKey(input, "q")) done(undefined);
        else screen.handleInput(input);
        tui.requestRender();
      },
      handleMouse({ wheelDelta }) {
        if (!wheelDelta) return undefined;
        screen.scroll(wheelDelta);
        return { handled: true };
      },
    };
  });
}

/** How far a key moves, or undefined for any other key. */
export function stepOf(input: string, keys: KeybindingsManager, page: number): number | undefined {
  if (keys.matches(input, "tui.select.up")) return -1;
  if (keys.matches(input, "tui.select.down")) return 1;
  if (keys.matches(input, "tui.select.pageUp")) return -page;
  if (keys.matches(input, "tui.select.pageDown")) return page;
  if (matchesKey(input, "home")) return -Infinity;
  return matchesKey(input, "end") ? Infinity : undefined;
}

export const within = (value: number, most: number): number => Math.max(0, Math.min(value, most));

import {
  DynamicBorder,
  type ExtensionCommandContext,
  getSelectListTheme,
  keyHint,
  rawKeyHint,
} from "@earendil-works/pi-coding-agent";
import {
  fuzzyFilter,
  Input,
  type SelectItem,
  SelectList,
  truncateToWidth,
  wrapTextWithAnsi,
} from "@earendil-works/pi-tui";

export interface Menu {
  title: string;
  items: SelectItem[];
  /** The value to start on. */
  current?: string;
  /** Typing narrows the items. */
  searchable?: boolean;
  /** Shown under the list, for the item that the cursor is on. */
  details?(value: string): string[];
}

/** Rows for the borders, the title, the search, the key hints and Pi's footer. */
const FRAME_ROWS = 11;

/** A list that fits the terminal, however long it is. Undefined when the user goes back. */
export function pickFrom(ctx: ExtensionCommandContext, menu: Menu): Promise<string | undefined> {
  return ctx.ui.custom<string | undefined>((tui, theme, keys, done) => {
    const search = new Input();
    const rows = Math.max(6, tui.terminal.rows - FRAME_ROWS);
    const visible = Math.min(menu.items.length, 12, menu.details ? Math.ceil(rows / 2) : rows);
    const listOf = (items: SelectItem[]): SelectList => {
      const made = new SelectList(
        items,
        visible,
        { ...getSelectListTheme(), noMatch: () => theme.fg("muted", "  No match") },
        { minPrimaryColumnWidth: 12, maxPrimaryColumnWidth: 48 },
      );
      made.onSelect = ({ value }) => done(value);
      made.onCancel = () => done(undefined);
      return made;
    };
    let list = listOf(menu.items);
    list.setSelectedIndex(
      Math.max(
        0,
        menu.items.findIndex(({ value }) => value === menu.current),
      ),
    );
    const border = new DynamicBorder((text) => theme.fg("border", text));
    const hints = [
      rawKeyHint("↑↓", "navigate"),
      keyHint("tui.select.confirm", "select"),
      keyHint("tui.select.cancel", "back"),
    ];
    return {
      set focused(value: boolean) {
        search.focused = value;
      },
      invalidate: () => list.invalidate(),
      handleInput(data: string) {
        const isForList = (["up", "down", "confirm", "cancel"] as const).some((key) =>
          keys.matches(data, `tui.select.${key}`),
        );
        if (isForList || !menu.searchable) list.handleInput(data);
        else {
          search.handleInput(data);
          list = listOf(fuzzyFilter(menu.items, search.getValue(), ({ label }) => label));
        }
        tui.requestRender();
      },
      render(width: number) {
        const selected = list.getSelectedItem();
        const listed = list.render(width);
        const all = ((selected && menu.details?.(selected.value)) ?? []).flatMap((line) =>
          wrapTextWithAnsi(line, width - 2),
        );
        const room = Math.max(1, rows + Number(!menu.searchable) + 1 - listed.length);
        const details = all.length > room ? [...all.slice(0, room - 1), "…"] : all;
        return [
          ...border.render(width),
          ` ${theme.fg("accent", theme.bold(menu.title))}`,
          ...(menu.searchable ? search.render(width) : []),
          ...listed,
          ...(details.length > 0 ? ["", ...details.map((line) => ` ${theme.fg("muted", line)}`)] : []),
          "",
          ` ${hints.join("  ")}`,
          ...border.render(width),
        ].map((line) => truncateToWidth(line, width, "…"));
      },
    };
  });
}

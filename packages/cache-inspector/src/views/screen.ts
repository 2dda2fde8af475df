import { type KeybindingsManager, keyHint, rawKeyHint, type Theme } from "@earendil-works/pi-coding-agent";
import { type Component, matchesKey, type TUI, truncateToWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { printable } from "@pi-kin/prompt-sections/text";
import type { Ledger, Row } from "../ledger.ts";
import { count, oneLine, percent, sender, sharing, sides, summary, verdict } from "./words.ts";

const MOST_ROWS = 16;
/** The lines around the list: this screen's own, and Pi's footer. */
const OTHER_LINES = 14;

type Paint = Pick<Theme, "fg" | "bold" | "inverse">;

interface Host {
  tui: TUI;
  theme: Theme;
  keys: KeybindingsManager;
  close(): void;
}

/** The `/cache` screen: a bar for each request, and one request in detail. */
export function createScreen(live: Ledger, { tui, theme, keys, close }: Host): Component {
  // A copy, so that children's answers do not move the rows under the cursor.
  const ledger = { ...live, rows: [...live.rows], totals: { ...live.totals } };
  const { rows } = ledger;
  let selected = rows.length - 1;
  let open = false;
  const height = (): number => Math.max(3, Math.min(MOST_ROWS, tui.terminal.rows - OTHER_LINES));
  const move = (to: number): void => {
    selected = Math.max(0, Math.min(rows.length - 1, to));
  };
  const jump = (to: number): void => move(to < 0 ? selected : to);

  function list(width: number): string[] {
    const first = Math.max(0, Math.min(selected - Math.floor(height() / 2), rows.length - height()));
    const shown = rows.slice(first, first + height());
    const found = rows[selected]?.break;
    return [
      ...wrapTextWithAnsi(theme.fg("muted", summary(ledger)), width),
      "",
      ...chart(shown, width, theme, rows[selected]),
      ...(shown.length < rows.length ? [theme.fg("dim", `  (${selected + 1}/${rows.length})`)] : []),
      "",
      ...(found ? wrapTextWithAnsi(`${verdict(found)}.`, width) : []),
    ];
  }

  return {
    invalidate() {},
    render(width) {
      const inner = Math.max(1, width - 2);
      const hints = [
        rawKeyHint("↑↓", "request"),
        rawKeyHint("←→", "break"),
        ...(open ? [] : [keyHint("tui.select.confirm", "open")]),
        rawKeyHint("esc", open ? "back" : "close"),
      ];
      const body = open
        ? detail(rows[selected] as Row, theme).flatMap((line) => wrapTextWithAnsi(line, inner))
        : list(inner);
      const lines = [theme.fg("accent", theme.bold("Prompt cache")), ...body, hints.join("  ")];
      const border = theme.fg("border", "─".repeat(width));
      return [border, ...lines.map((line) => ` ${truncateToWidth(line, inner, "…")}`), border];
    },
    handleInput(key) {
      if (keys.matches(key, "tui.select.up")) move(selected - 1);
      else if (keys.matches(key, "tui.select.down")) move(selected + 1);
      else if (keys.matches(key, "tui.select.pageUp")) move(selected - height());
      else if (keys.matches(key, "tui.select.pageDown")) move(selected + height());
      else if (matchesKey(key, "left")) jump(rows.findLastIndex((row, index) => row.break && index < selected));
      else if (matchesKey(key, "right")) jump(rows.findIndex((row, index) => row.break && index > selected));
      else if (keys.matches(key, "tui.select.confirm")) open = !open;
      else if (keys.matches(key, "tui.select.cancel")) {
        if (!open) return close();
        open = false;
      }
      tui.requestRender();
    },
  };
}

/** The same for a client that can only show text: the last requests, and the breaks among them. */
export function plainText(ledger: Ledger): string {
  const paint: Paint = { fg: (_color, text) => text, bold: (text) => text, inverse: (text) => `«${text}»` };
  const rows = ledger.rows.slice(-MOST_ROWS);
  const breaks = ledger.rows.filter((row) => row.break).slice(-5);
  const lines = [
    ...(rows.length > 0 ? chart(rows, 80, paint) : []),
    "",
    ...breaks.flatMap((row) => detail(row, paint)),
  ];
  // Cutting a name to its column adds reset codes.
  return printable([summary(ledger), ...lines].join("\n")).trimEnd();
}

function chart(rows: Row[], width: number, paint: Paint, selected?: Row): string[] {
  const widest = (text: (row: Row) => string): number => Math.max(...rows.map((row) => text(row).length));
  const tokens = (row: Row): string => (row.promptTokens > 0 ? count(row.promptTokens) : "-");
  const numberWidth = widest((row) => `${row.number}`);
  const nameWidth = Math.min(widest(sender), Math.floor(width / 7));
  const tokensWidth = Math.max(6, widest(tokens));
  const noteWidth = width < 78 ? 1 : 22;
  const barWidth = Math.max(4, width - numberWidth - nameWidth - tokensWidth - noteWidth - 20);
  const most = Math.max(1, ...rows.map((row) => row.promptTokens));
  const figures = (all: string, cached: string, shared: string): string =>
    `${all.padStart(tokensWidth)} ${cached.padStart(6)} ${shared.padStart(6)}`;
  const legend = truncateToWidth("█ cached ░ new", barWidth, "", true);
  const heading = `${" ".repeat(numberWidth + nameWidth + 4)}${legend} ${figures("tokens", "cached", "shared")}`;
  const lines = rows.map((row) => {
    const length = Math.ceil((barWidth * row.promptTokens) / most);
    const cached = Math.round((length * row.cachedTokens) / Math.max(1, row.promptTokens));
    const color = !row.break ? "muted" : row.break.expected ? "warning" : "error";
    const bar = paint.fg("success", "█".repeat(cached)) + paint.fg(color, "░".repeat(length - cached));
    const name = `${`${row.number}`.padStart(numberWidth)} ${truncateToWidth(sender(row), nameWidth, "…", true)}`;
    const shared = row.comparedWith ? percent(row.sharedCharacters, row.characters) : "-";
    return [
      row === selected ? paint.fg("accent", `→ ${name}`) : `  ${name}`,
      bar + " ".repeat(barWidth - length),
      figures(tokens(row), percent(row.cachedTokens, row.promptTokens), shared),
      paint.fg(color, note(row).slice(0, noteWidth)),
    ].join(" ");
  });
  return [paint.fg("dim", heading), ...lines];
}

function note({ failed, break: found }: Row): string {
  if (!found) return failed ? "× failed" : "";
  return found.expected ? `· ${found.cause}, expected` : `! ${found.cause.replace("-", " ")}`;
}

function detail(row: Row, paint: Paint): string[] {
  const title = [
    `Request ${row.number}, from ${sender(row)} to ${oneLine(row.model)}`,
    paint.fg("muted", sharing(row)),
    "",
  ];
  const found = row.break;
  if (!found) return title;
  const diff = sides(found).flatMap(({ label, same, changed, rest }) => {
    const color = label === "before" ? "toolDiffRemoved" : "toolDiffAdded";
    const marked = paint.fg(color, paint.inverse(changed));
    return [paint.fg(color, label), paint.fg("muted", same) + marked + paint.fg("muted", rest)];
  });
  const headline = paint.fg(found.expected ? "warning" : "error", `${verdict(found)}.`);
  return [...title, headline, found.explanation, "", ...diff, ...(diff.length > 0 ? [""] : [])];
}

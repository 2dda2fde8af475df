import { type Findings, holdsMark, median } from "../trials.ts";

/** Whole from 100 up, and to three digits below. */
export function figure(value: number): string {
  return value.toLocaleString(
    "en-US",
    Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 },
  );
}

export function withUnit(value: number, unit: string): string {
  return `${figure(value)}${/^[×x]$/.test(unit) ? "×" : ` ${unit}`}`.trim();
}

/** The median, and the lowest and highest value where they differ. */
export function spread(values: number[]): string {
  const [low, high] = [figure(Math.min(...values)), figure(Math.max(...values))];
  return low === high ? low : `${figure(median(values))} (${low} to ${high})`;
}

export function table(heading: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [line(heading), `|---|${"---:|".repeat(heading.length - 1)}`, ...rows.map(line)].join("\n");
}

export function render({ blocks, marks, losses }: Findings): string {
  const verdicts = marks.map((mark) => [
    mark.name,
    withUnit(mark.value, mark.unit),
    withUnit(mark.limit, mark.unit),
    holdsMark(mark) ? "holds" : "**missed**",
  ]);
  const beaten = losses?.length ? `Where a peer beats us:\n\n- ${losses.join("\n- ")}` : "No peer beats us here.";
  return [
    ...blocks,
    ...(marks.length > 0 ? [table(["Mark", "Measured", "At most", "Result"], verdicts)] : []),
    ...(losses ? [beaten] : []),
  ].join("\n\n");
}

/** Replaces what stands between a section's two markers. */
export function replaceSection(page: string, name: string, text: string): string {
  const [open, close] = [`<!-- bench:${name} -->`, `<!-- /bench:${name} -->`];
  const [start, end] = [page.indexOf(open), page.indexOf(close)];
  if (start < 0 || end < start) throw new Error(`The page needs the lines ${open} and ${close}.`);
  return `${page.slice(0, start)}${open}\n\n${text}\n\n${page.slice(end)}`;
}

import { figure } from "./markdown.ts";

export interface Bar {
  label: string;
  value: number;
  ours: boolean;
}

const [WIDTH, LABELS, VALUES, ROW, HEADING] = [760, 280, 70, 24, 34];

/** Horizontal bars on one scale, in groups. It brings its own background, so it reads on a dark page too. */
export function barChart(title: string, groups: { heading: string; bars: Bar[] }[]): string {
  const most = Math.max(...groups.flatMap(({ bars }) => bars.map((bar) => bar.value)));
  const text = (x: number, y: number, content: string, more = ""): string =>
    `<text x="${x}" y="${y}"${more}>${content.replaceAll("&", "&amp;").replaceAll("<", "&lt;")}</text>`;
  const shapes = [text(16, 28, title, ' font-size="15" font-weight="bold"')];
  let y = 30;
  for (const { heading, bars } of groups.filter((group) => group.bars.length > 0)) {
    y += HEADING;
    shapes.push(text(16, y, heading, ' fill="#57606a" font-style="italic"'));
    for (const { label, value, ours } of bars) {
      y += ROW;
      const length = Math.round(((WIDTH - LABELS - VALUES) * value) / most);
      shapes.push(
        text(LABELS - 10, y, label, ` text-anchor="end"${ours ? ' font-weight="bold"' : ""}`),
        `<rect x="${LABELS}" y="${y - 13}" width="${length}" height="17" fill="${ours ? "#2a9d8f" : "#9aa5b1"}"/>`,
        text(LABELS + length + 6, y, figure(value)),
      );
    }
  }
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${y + 20}" viewBox="0 0 ${WIDTH} ${y + 20}" role="img" font-family="system-ui, sans-serif" font-size="13" fill="#1f2328">
<rect width="100%" height="100%" rx="6" fill="#fff"/>
${shapes.join("\n")}
</svg>
`;
}

/** An `@` in prose. Only the disk can say whether it is a reference, and where that ends. */
export interface Mention {
  /** From 1. */
  line: number;
  /** The source on either side of the `@`, within its line. */
  before: string;
  after: string;
}

/** How much of a line is kept on either side of an `@`. */
export const MAX_SIDE = 512;

export function isMarkdown(path: string): boolean {
  return /\.(md|mdx|mdc|markdown)$/i.test(path);
}

const FENCE = /^(?:(`{3,})[^`]*|(~{3,}).*)$/s;
/** Could open a block that hides the lines after it. */
const MAY_HIDE = /```|~~~|<!--|<pre/i;
/** No tag, table or escape, and code spans that end on their own line. */
const SIMPLE_INLINE = /^[^`<|\\]*(?:`[^`<|\\]+`(?!`)[^`<|\\]*)*$/;
/** Text at the left margin, or straight after one list marker there. */
const AT_MARGIN = /^(?:[-*+] |\d\. )?(?![\s>#]|[-*+]\s|\d+[.)]\s)/;

/**
 * The mentions of a document so plain that they are certain without a parser, else undefined. Most instruction files
 * are that plain, and loading the parser would be half of this package's start-up.
 */
export function plainMentions(markdown: string): Mention[] | undefined {
  const text = markdown.replaceAll("＠", "@");
  if (!text.includes("@")) return [];
  if (/[\r\0]/.test(text.replaceAll("\r\n", "\n"))) return undefined;
  const mentions: Mention[] = [];
  let fence: string | undefined;
  // Both are about the lines since the last blank one, which a code span or a table could stretch over.
  let isSimple = true;
  let hasAt = false;
  for (const [index, line] of text.split(/\r?\n/).entries()) {
    const [, ticks, marker = ticks] = FENCE.exec(line) ?? [];
    if (marker && line.includes("|")) return undefined;
    if (fence) {
      if (marker?.startsWith(fence) && /^[ \t]*$/.test(line.slice(marker.length))) fence = undefined;
      else if (/^\s+(```|~~~)/.test(line)) return undefined;
    } else if (marker || /^[ \t]*$/.test(line)) {
      [fence, isSimple, hasAt] = [marker, true, false];
    } else {
      isSimple &&= line.length < 4 * MAX_SIDE && SIMPLE_INLINE.test(line);
      hasAt ||= line.includes("@");
      if (MAY_HIDE.test(line) || (hasAt && !isSimple)) return undefined;
      if (!line.includes("@")) continue;
      if (!AT_MARGIN.test(line)) return undefined;
      for (const { 0: found, index: at } of line.matchAll(/`[^`]*`|@/g)) {
        if (found !== "@") continue;
        const before = line.slice(Math.max(0, at - MAX_SIDE), at);
        mentions.push({ line: index + 1, before, after: line.slice(at + 1, at + MAX_SIDE) });
      }
    }
  }
  return mentions;
}

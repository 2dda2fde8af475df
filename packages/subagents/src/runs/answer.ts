/** A last reply up to this long may only point at what the child wrote before. */
const SHORT = 400;
/** As in "see above". */
const POINTS_BACK = /\b(above|earlier|previous(ly)?|as (reported|described|stated|shown))\b/i;

/** A finished child's answer: its last reply, after a report that it wrote beside one of its last tool calls. */
export function answerOf(replies: readonly string[]): string {
  const last = replies.at(-1) ?? "";
  const before = replies.slice(0, -1);
  const pointsBack = last.length <= SHORT && POINTS_BACK.test(last);
  const [report = ""] = (pointsBack ? before.filter(Boolean) : before).slice(-3).sort((a, b) => b.length - a.length);
  const isReport = pointsBack || (report.length > SHORT && report.length > 4 * last.length);
  return last && report && isReport ? `${report}\n\n${last}` : last;
}

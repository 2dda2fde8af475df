import { expect, test } from "vitest";
import { render, replaceSection, spread } from "../report/markdown.ts";
import { lossesTo, scoresOf } from "../scores.ts";
import { interleave } from "../trials.ts";

test("rounds take turns, and the warm-up is not counted", async () => {
  let step = 0;
  const measured = await interleave([{ label: "a" }, { label: "b" }], { rounds: 2, warmUp: true }, async () => ++step);
  expect(measured.map(({ results }) => results)).toEqual([
    [3, 6],
    [4, 5],
  ]);
});

test("a spread gives the median and both ends", () => {
  expect([spread([1200, 2.5678, 40, 50]), spread([7, 7])]).toEqual(["45 (2.57 to 1,200)", "7"]);
});

test("the page says when a mark is missed or was not measured, and which peer is ahead", () => {
  const peer = (label, ...results) => ({ subject: { label, maker: "tintinweb", extensions: ["x"] }, results });
  const scores = scoresOf([peer("quick", 5, 6, 90), peer("slow", 5, 60, 90)], (ms) => ms);
  const marks = [1.2, 1.21, Number.NaN].map((value) => ({ name: "Start", value, limit: 1.2, unit: "×" }));
  expect(
    render({ blocks: [], marks, losses: lossesTo(scores, 10, "ms") })
      .split("\n")
      .slice(2),
  ).toEqual([
    "| Start | 1.2× | 1.2× | holds |",
    "| Start | 1.21× | 1.2× | **missed** |",
    "| Start | NaN× | 1.2× | **missed** |",
    "",
    "Where a peer beats us:",
    "",
    "- quick: 6 ms against our 10.",
  ]);
});

test("a section replaces only its own text", () => {
  const page = (text) => `Method.\n<!-- bench:a -->\n\n${text}\n\n<!-- /bench:a -->\nMore.`;
  expect(replaceSection(page("old"), "a", "$& new")).toBe(page("$& new"));
  expect(() => replaceSection(page("old"), "b", "new")).toThrow("<!-- bench:b -->");
});

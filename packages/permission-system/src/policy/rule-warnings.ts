import { isCatchAll, type Rule } from "./rules.ts";

const SURFACES = [
  ..."path path_read path_write external_directory external_directory_read external_directory_write".split(" "),
  ..."bash powershell read write edit grep find mcp skill subagent".split(" "),
];
/** Tools of other packages, whose names are a letter away from a surface. */
const OTHER_TOOLS = /^(patch|hash|math|ripgrep|mcpx)$/;

/** The rules of one file that will not do what their writer meant. */
export function ruleWarnings(rules: Rule[]): { rule: Rule; problem: string }[] {
  return rules.flatMap((rule, index) => {
    const { surface, pattern, action } = rule;
    const sameSurface = (other: Rule): boolean => other.surface === surface;
    const meant = rules.findIndex(sameSurface) === index && meantSurface(surface.toLowerCase());
    if (meant) return [{ rule, problem: `"${surface}" is no surface, so its rules match nothing. Write "${meant}".` }];
    const lifts = (later: Rule): boolean => sameSurface(later) && isCatchAll(later) && later.action !== "deny";
    if (action !== "deny" || !rules.slice(index + 1).some(lifts)) return [];
    return [{ rule, problem: `${surface} "${pattern}" denies nothing, since the last match wins. Put "*" before it.` }];
  });
}

/** Any tool's name is a surface, so only a near miss of a built-in one is taken for a mistake. */
function meantSurface(written: string): string | undefined {
  if (SURFACES.includes(written) || OTHER_TOOLS.test(written) || /[*?(]/.test(written)) return undefined;
  const letters = (name: string): string => name.replace(/[-_. ]/g, "");
  const [nearest] = SURFACES.map((name) => ({ name, slips: slipsBetween(letters(written), letters(name)) })).sort(
    (a, b) => a.slips - b.slips,
  );
  if (nearest && nearest.slips <= (nearest.name.length > 8 ? 3 : 1) && written.length > 2) return nearest.name;
  if (/^external[-_]?dir/.test(written)) return "external_directory";
  if (/^paths?[-_.:]/.test(written)) return /read|view|list|get/.test(written) ? "path_read" : "path_write";
  const [, side] = /^(read|write)[-_]?paths?$/.exec(written) ?? [];
  return side && `path_${side}`;
}

/** How many letters are missing, extra, wrong or swapped. Anything over 3 is given as 4. */
function slipsBetween(a: string, b: string, spent = 0): number {
  if (a === b || spent > 3) return spent;
  if (a[0] === b[0]) return slipsBetween(a.slice(1), b.slice(1), spent);
  const skip = (inA: number, inB: number): number => slipsBetween(a.slice(inA), b.slice(inB), spent + 1);
  return Math.min(skip(1, 0), skip(0, 1), skip(1, 1), a[0] === b[1] && a[1] === b[0] ? skip(2, 2) : 4);
}

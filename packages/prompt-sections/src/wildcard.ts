/** How many characters of the pattern at `at` stand for `character`, or 0 when they do not match it. */
type Step = (pattern: string, at: number, character: string) => number;

/** A rule's pattern: `*` is any run of characters, `?` is one, and a trailing ` *` also matches nothing. */
export function matchesPattern(pattern: string, text: string): boolean {
  return match(pattern, text, plainStep) || (pattern.endsWith(" *") && match(pattern.slice(0, -2), text, plainStep));
}

/** A shell's pattern, which also has `[a-z]` and backslash escapes. */
export function matchesGlob(pattern: string, text: string): boolean {
  return match(pattern, text, globStep);
}

// Not a regular expression: one with several stars can take minutes on a long command.
function match(pattern: string, text: string, step: Step): boolean {
  let at = 0;
  let afterStar = -1;
  let retryFrom = 0;
  for (let index = 0; index < text.length; ) {
    if (pattern[at] === "*") {
      afterStar = ++at;
      retryFrom = index;
      if (at === pattern.length) return true;
      continue;
    }
    const width = at < pattern.length ? step(pattern, at, text.charAt(index)) : 0;
    if (width > 0) {
      at += width;
      index++;
    } else if (afterStar < 0) {
      return false;
    } else {
      at = afterStar;
      index = ++retryFrom;
    }
  }
  while (pattern[at] === "*") at++;
  return at === pattern.length;
}

const plainStep: Step = (pattern, at, character) => (pattern[at] === "?" || pattern[at] === character ? 1 : 0);

const globStep: Step = (pattern, at, character) => {
  if (pattern[at] === "\\") return pattern[at + 1] === character ? 2 : 0;
  const set = pattern[at] === "[" && /^\[([!^]?)(\]?(?:\[:\w+:\]|[^\]]){0,80})\]/.exec(pattern.slice(at, at + 200));
  if (!set) return plainStep(pattern, at, character);
  const [whole, negated, members = ""] = set;
  // A named class is taken to match, which can only add files to those that are judged.
  if (members.includes("[:")) return whole.length;
  const ranges = [...members.matchAll(/(.)(?:-(.))?/gs)];
  const has = ranges.some(([, from = "", to = from]) => from <= character && character <= to);
  return has === !negated ? whole.length : 0;
};

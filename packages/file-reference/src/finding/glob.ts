import picomatch from "picomatch";

/** Counts `*`, `**` and `{`. Each one multiplies the time that a match can take. */
export function wildcardsIn(glob: string): number {
  return (glob.match(/\*+|\{/g) ?? []).length;
}

export function matcherOf(glob: string, { dot = false } = {}): (path: string) => boolean {
  // Picomatch would take these as a regular expression's, and file names have them.
  return picomatch(glob.replace(/(?<!\\)[()+]/g, "\\$&"), { noextglob: true, nonegate: true, dot });
}

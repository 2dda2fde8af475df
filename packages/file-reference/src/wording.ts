// Everything that the model reads from this package, apart from the files themselves.

/** Stands between two parts of one file. */
export const GAP = "\n[…]\n";

/** Stands in place of a file that is past a limit. */
export const POINTER = "Referenced, but left out to save space. Read it yourself if you need it.";

export function morePointers(count: number): string {
  return `${POINTER} So were ${count} more references.`;
}

/** Stands between a tool's output and the instructions that come with it. Stored sessions are searched for it. */
export const ON_DEMAND =
  "\nThe tool's output ends here. These project instructions apply to the files of this call. Follow them from now on:\n\n";

/** Stands in place of an instruction file that the same call has just read. */
export const AS_ABOVE = "Its text is in the output above.";

export const NO_OUTPUT = "(no output)";

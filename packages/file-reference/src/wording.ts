// Everything that the model reads from this package, apart from the files themselves.

/** Stands between two parts of one file. */
export const GAP = "\n[…]\n";

/** Stands in place of a file that is past a limit. */
export const POINTER = "Referenced, but left out to save space. Read it yourself if you need it.";

export function morePointers(count: number): string {
  return `${POINTER} So were ${count} more references.`;
}

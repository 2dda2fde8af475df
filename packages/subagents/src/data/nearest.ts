/** Up to five of `names`, the most like `wanted` first, by the letter pairs that they share. */
export function nearest(wanted: string, names: readonly string[]): string[] {
  const pairs = (text: string): Set<string> => {
    const lower = text.slice(0, 200).toLowerCase();
    return new Set(Array.from(lower, (_, at) => lower.slice(at, at + 2)));
  };
  const target = pairs(wanted);
  const likeness = (name: string): number => {
    const own = pairs(name);
    return [...own].filter((pair) => target.has(pair)).length / (own.size + target.size);
  };
  const ranked = [...new Set(names)].map((name) => ({ name, score: likeness(name) })).sort((a, b) => b.score - a.score);
  return ranked.slice(0, 5).map(({ name }) => name);
}

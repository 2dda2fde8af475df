/** Makes a value on first use. For imports it also matters that two overlapping ones can see a half-loaded module. */
export function lazy<T>(make: () => T): () => T {
  let made: { value: T } | undefined;
  return () => {
    made ??= { value: make() };
    return made.value;
  };
}

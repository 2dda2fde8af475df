/** Runs `load` on first use and keeps its promise. Pi's loader would evaluate a module again for each `import()`. */
export function lazy<T>(load: () => Promise<T>): () => Promise<T> {
  let loading: Promise<T> | undefined;
  return () => {
    loading ??= load();
    return loading;
  };
}

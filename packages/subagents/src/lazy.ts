/** Makes a value on first use. */
export function lazy<T>(make: () => T): () => T {
  let made: { value: T } | undefined;
  return () => {
    made ??= { value: make() };
    return made.value;
  };
}

let lastImport: Promise<unknown> = Promise.resolve();

/** Imports on first use, one import at a time: under Pi's loader, two that overlap can see a half-loaded module. */
export function lazyImport<Module>(load: () => Promise<Module>): () => Promise<Module> {
  return lazy(() => {
    const loading = lastImport.then(load, load);
    lastImport = loading;
    return loading;
  });
}

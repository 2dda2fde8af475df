import { readdir, rm, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { SHARED_FILE } from "./shared.ts";

const HOUR_MS = 60 * 60 * 1000;
const KEEP_MS = 30 * 24 * HOUR_MS;
const MAX_STORE_BYTES = 1024 ** 3;

/** Something that is removed as a whole. */
interface Piece {
  path: string;
  bytes: number;
  lastWrite: number;
  /** It holds runs in format 1. Their release had no cap, so only age removes them, and they do not count. */
  isUncapped: boolean;
}

/**
 * Removes other sessions' folders and cut results with no write for 30 days. While the store is still above its cap, it
 * removes more of them, the oldest first, and then the oldest transcripts in `ownFolder` that are not `inUse`.
 */
export async function prune(home: string, ownFolder: string, inUse: (path: string) => boolean): Promise<void> {
  const paths = [...(await inside(join(home, "subagents"))), ...(await inside(join(home, "results")))];
  const others = await oldestFirst(paths.filter((path) => path !== ownFolder));
  const ownFiles = await inside(ownFolder);
  const own = ownFiles.some(isFormat1) ? [] : await oldestFirst(ownFiles);
  let total = [...others, ...own].reduce((sum, { bytes, isUncapped }) => sum + (isUncapped ? 0 : bytes), 0);
  const remove = async ({ path, bytes, isUncapped }: Piece): Promise<void> => {
    if (!isUncapped) total -= bytes;
    await rm(path, { recursive: true, force: true }).catch(() => undefined);
  };
  for (const piece of others) {
    // What was written in the last hour may belong to a run that is live in another Pi.
    const keepMs = total > MAX_STORE_BYTES && !piece.isUncapped ? HOUR_MS : KEEP_MS;
    if (piece.lastWrite < Date.now() - keepMs) await remove(piece);
  }
  for (const piece of own) {
    const isIdle = piece.lastWrite < Date.now() - HOUR_MS && !inUse(piece.path) && !piece.path.endsWith(SHARED_FILE);
    if (total > MAX_STORE_BYTES && isIdle) await remove(piece);
  }
}

const isFormat1 = (file: string): boolean => /^prefix-.*\.json$/.test(basename(file));

async function oldestFirst(paths: string[]): Promise<Piece[]> {
  const pieces: Piece[] = [];
  for (const path of paths) {
    // Another Pi may be pruning too.
    const files = await inside(path);
    const all = await Promise.all([path, ...files].map((one) => stat(one).catch(() => undefined)));
    const bytes = all.reduce((sum, stats) => sum + (stats?.isFile() ? stats.size : 0), 0);
    const lastWrite = all.reduce((last, stats) => Math.max(last, stats?.mtimeMs ?? 0), 0);
    pieces.push({ path, bytes, lastWrite, isUncapped: files.some(isFormat1) });
  }
  return pieces.sort((a, b) => a.lastWrite - b.lastWrite);
}

async function inside(folder: string): Promise<string[]> {
  return (await readdir(folder).catch(() => [])).map((name) => join(folder, name));
}

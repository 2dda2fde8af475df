// Finds a few entries in a large tree, again and again. After the first scan, only folders that changed are read.
import { type Dirent, type FSWatcher, readFileSync, type Stats, statfsSync, watch } from "node:fs";
import { sep } from "node:path";
import { statOf } from "./paths.ts";
import type { Work } from "./slices.ts";
import { readFolder, stampOf } from "./tree.ts";

/** This many folders are checked by their times within a millisecond, so a small tree takes no watches. */
const UNWATCHED = 100;
/** The kernel silently drops events past 16,384 unread ones. After this many at once, no watcher is believed. */
const MANY_EVENTS = 4000;
/** ext, Btrfs, XFS, tmpfs, overlay, ZFS, F2FS and bcachefs. A network's or a host's changes would raise no event. */
const LOCAL_FILE_SYSTEMS = [0xef53, 0x9123683e, 0x58465342, 0x1021994, 0x794c7630, 0x2fc12fc1, 0xf2f52010, 0xca451a4e];

/** For a folder, says what to report about each of its entries, and whether to look inside that entry. */
export type Inspect<Found> = (folder: string) => (path: string, entry: Dirent) => { found?: Found; enter: boolean };

interface Reach {
  /** How many levels to list. */
  depth?: number;
  /** The nearest are looked into first. */
  maxFolders?: number;
  /** False spares reading a folder. What is known of it already may be reported all the same. */
  enters?(folder: string): boolean;
}

export interface Scanner<Found> {
  scan(root: string, reach?: Reach): Work<{ found: Found[]; complete: boolean }>;
  close(): void;
}

/** A class gives all folders one shape. With fields added one by one, a scan can take ten times as long. */
class Folder<Found> {
  path: string;
  found: Found[] = [];
  children: Folder<Found>[] = [];
  isRead = false;
  /** Its inode and time when it was read. Absent where a further change could have left them the same. */
  stamp?: string;
  watcher?: FSWatcher;
  /** The inode that the watcher follows, wherever that is moved. */
  inode?: number;
  /** How often the watcher has seen an entry come or go, and how often it had when the folder was read. */
  events = 0;
  eventsRead?: number;
  /** How often events had been lost when the folder was last checked. */
  losses?: number;
  /** It is a scan's root, or the folder above was read again, so this path may now be another folder. */
  mayHaveMoved = false;

  constructor(path: string) {
    this.path = path;
  }
}

let losses = 0;
let burst = 0;
let watchesLeft: number | undefined;
const isLocal = new Map<number, boolean>();

export function createScanner<Found>(inspect: Inspect<Found>): Scanner<Found> {
  const folders = new Map<string, Folder<Found>>();

  function folderAt(path: string): Folder<Found> {
    const known = folders.get(path);
    const folder = known ?? new Folder<Found>(path);
    if (!known) folders.set(path, folder);
    folder.mayHaveMoved = true;
    return folder;
  }

  function forget(folder: Folder<Found>): void {
    folders.delete(folder.path);
    unwatch(folder);
    folder.children.forEach(forget);
  }

  function* read(folder: Folder<Found>, stats: Stats | undefined): Work<void> {
    const { path, events } = folder;
    const [stamp, lossesBefore] = [stampOf(stats), losses];
    // Another scan may come by while this one pauses.
    folder.eventsRead = undefined;
    const all: Found[] = [];
    const children: Folder<Found>[] = [];
    const inspectEntry = inspect(path);
    const start = path.endsWith(sep) ? path : path + sep;
    let count = 0;
    for (const entry of yield* readFolder(path, stats)) {
      const inner = start + entry.name;
      const { found, enter } = inspectEntry(inner, entry);
      if (found) all.push(found);
      if (enter) children.push(folderAt(inner));
      if (++count % 100 === 0) yield;
    }
    const kept = folder.children.length > 0 && new Set(children);
    if (kept) folder.children.filter((child) => !kept.has(child)).forEach(forget);
    Object.assign(folder, { found: all, children, stamp, eventsRead: events, losses: lossesBefore, isRead: true });
  }

  function* refresh(folder: Folder<Found>, watches: boolean, eventsDelivered: boolean): Work<void> {
    const stats = statOf(folder.path);
    folder.mayHaveMoved = false;
    if (eventsDelivered && isQuiet(folder) && folder.inode === stats?.ino) return;
    const startsWatch = watches && !!stats && canWatch(folder.path, stats);
    const isUnchanged = !!folder.stamp && folder.stamp === stampOf(stats) && folder.events === folder.eventsRead;
    if (isUnchanged && (folder.watcher || !startsWatch)) {
      folder.losses = losses;
      return;
    }
    // The watch comes first, so that no change falls between reading and watching.
    unwatch(folder);
    if (startsWatch) startWatching(folder, stats);
    yield* read(folder, stats);
  }

  return {
    *scan(root, { depth = Number.POSITIVE_INFINITY, maxFolders = Number.POSITIVE_INFINITY, enters } = {}) {
      const eventsDelivered = yield "events";
      const found: Found[] = [];
      let count = 0;
      for (let level = 0, row = [folderAt(root)]; level < depth && row.length > 0; level++) {
        const below: Folder<Found>[] = [];
        for (const folder of row) {
          // Asking costs more than checking a known folder, except near the top, where it can spare a whole tree.
          if (level > 0 && (!folder.isRead || level === 1) && enters?.(folder.path) === false) continue;
          if (++count > maxFolders) return { found, complete: false };
          if (!eventsDelivered || folder.mayHaveMoved || !isQuiet(folder)) {
            yield* refresh(folder, !!folder.watcher || (eventsDelivered && count > UNWATCHED), eventsDelivered);
            yield;
          }
          if (folder.found.length > 0) for (const one of folder.found) found.push(one);
          if (folder.children.length > 0) for (const child of folder.children) below.push(child);
        }
        row = below;
      }
      return { found, complete: true };
    },
    close() {
      for (const folder of folders.values()) unwatch(folder);
      folders.clear();
    },
  };
}

const isQuiet = (folder: Folder<unknown>): boolean =>
  !!folder.watcher && folder.events === folder.eventsRead && folder.losses === losses;

/** Only inotify has an event ready by the time that a change is made. Elsewhere, folders are checked by their times. */
function canWatch(path: string, { dev }: Stats): boolean {
  if (process.platform !== "linux") return false;
  try {
    // The user's editors and build tools need watches too.
    watchesLeft ??= Math.min(50_000, Number(readFileSync("/proc/sys/fs/inotify/max_user_watches", "utf8")) / 4);
    if (!isLocal.has(dev)) isLocal.set(dev, LOCAL_FILE_SYSTEMS.includes(statfsSync(path).type));
  } catch {
    isLocal.set(dev, false);
  }
  return !!isLocal.get(dev) && (watchesLeft ?? 0) >= 1;
}

function startWatching(folder: Folder<unknown>, stats: Stats): void {
  const onEvent = (kind: string): void => {
    if (kind === "rename") folder.events++;
    if (burst++ === 0) setImmediate(() => (burst = 0)).unref();
    if (burst === MANY_EVENTS) losses++;
  };
  try {
    folder.watcher = watch(folder.path, { persistent: false }, onEvent).on("error", () => unwatch(folder));
    folder.inode = stats.ino;
    watchesLeft = (watchesLeft ?? 0) - 1;
  } catch (error) {
    if (/^(ENOSPC|EMFILE)$/.test((error as NodeJS.ErrnoException).code ?? "")) watchesLeft = 0;
  }
}

function unwatch(folder: Folder<unknown>): void {
  if (!folder.watcher) return;
  folder.watcher.close();
  folder.watcher = undefined;
  watchesLeft = (watchesLeft ?? 0) + 1;
}

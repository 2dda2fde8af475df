// Small dealings with the system, outside the sandbox.
import { accessSync, constants, type Dirent } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { isInside, realPath } from "@pi-kin/prompt-sections/project";
import { statOf } from "../disk/paths.ts";
import { atOnce } from "../disk/slices.ts";
import { readFolder } from "../disk/tree.ts";

export const entriesOf = (folder: string): Dirent[] => atOnce(readFolder(folder, statOf(folder)));

/** Finds a program that we run outside the sandbox. One in the project could have been put there from inside. */
export function findProgram(name: string, checkout: string): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute);
  return folders
    .map((folder) => join(folder, name))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK);
        return !isInside(checkout, path) && !isInside(checkout, realPath(path));
      } catch {
        return false;
      }
    });
}

/** Words as a shell reads them back. */
export const quoted = (...words: string[]): string =>
  words.map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(" ");

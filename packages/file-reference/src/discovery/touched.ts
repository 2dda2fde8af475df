import { statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { isInside, realPath } from "@pi-kin/prompt-sections/project";
import { foldersDownTo } from "./places.ts";

const MAX_WORDS = 32;
const MAX_COMMAND = 4096;
const WORD = /'([^']*)'|"([^"]*)"|((?:\\.|[^\s;&|<>()'"`=\\])+)/g;
/** Their instructions are other people's, for work on their own code. */
const FOREIGN = /(^|[/\\])(node_modules|\.git|site-packages)([/\\]|$)/;

/** The files that a tool call has named, each by that name and by its real one. A folder is no file. */
export function filesOf(input: Record<string, unknown>, cwd: string): string[] {
  const { path = input.file_path, command } = input;
  const named =
    typeof path === "string" ? [pathOf(path, cwd)] : typeof command === "string" ? wordsOf(command, cwd) : [];
  return [...new Set(named.filter(isFile).flatMap((file) => [file, realPath(file)]))];
}

/** The folders of a checkout that hold `file`, less those whose instructions a session in `cwd` has from its start. */
export function subfoldersOf(file: string, checkout: string, cwd: string): string[] {
  return foldersDownTo(dirname(file)).filter(
    (folder) =>
      folder.length > checkout.length && !isInside(folder, cwd) && !FOREIGN.test(folder.slice(checkout.length)),
  );
}

/** The words of a command, as paths. Nothing is expanded: a file that this misses brings its instructions later. */
function wordsOf(command: string, cwd: string): string[] {
  const paths = new Set<string>();
  let folder = cwd;
  let previous = "";
  for (const [, single, double, bare = ""] of command.slice(0, MAX_COMMAND).matchAll(WORD)) {
    const word = single ?? double ?? bare.replace(/\\(.)/g, "$1");
    if (previous === "cd") folder = pathOf(word, folder);
    else if (!word.startsWith("-") && paths.size < MAX_WORDS) paths.add(pathOf(word, folder));
    previous = word;
  }
  return [...paths];
}

/** As Pi's file tools read a path. */
function pathOf(text: string, cwd: string): string {
  const path = text.replace(/^@/, "").replace(/^~(?=\/|$)/, homedir);
  try {
    return path.startsWith("file://") ? fileURLToPath(path) : resolve(cwd, path);
  } catch {
    return cwd;
  }
}

function isFile(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
  } catch {
    return false;
  }
}

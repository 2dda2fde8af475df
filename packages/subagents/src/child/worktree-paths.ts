import { homedir } from "node:os";
import { join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { isInside, realPath } from "@pi-kin/prompt-sections/project";
import type { Worktree } from "../data/worktree.ts";
import { worktreeRefusals } from "../worktrees/wording.ts";

/** A worktree's child inherits absolute paths into its parent's checkout, from the history and the prompt. */
export function strayFromWorktree(
  { origin, path: tree }: Pick<Worktree, "origin" | "path">,
  cwd: string,
  ownFolders: string[],
  input: Record<string, unknown>,
): string | undefined {
  const candidates = Object.entries(input).flatMap(([key, value]) => {
    if (typeof value !== "string") return [];
    if (key === "command") return pathsInCommand(value, origin);
    return /path|file|dir|cwd/i.test(key) ? [value.replace(/^@/, "")] : [];
  });
  for (const written of candidates) {
    const plain = written.startsWith("file:///") ? fileURLToPath(written) : written;
    const real = realPath(resolve(cwd, plain.replace(/^(~|\$HOME|\$\{HOME\})(?=$|\/)/, homedir())));
    if (isInside(origin, real) && !ownFolders.some((folder) => isInside(realPath(folder), real))) {
      return worktreeRefusals.outsideWorktree(written, join(tree, relative(origin, real)));
    }
  }
  return undefined;
}

/** The words of a command that may be paths out of the working folder. */
function pathsInCommand(command: string, origin: string): string[] {
  // A space in the checkout's own path must not split it.
  const spaced = origin.split("/").filter((part) => part.includes(" "));
  const bare = command.replace(/["']|\\(?= )/g, "");
  const joined = spaced.reduce((text, part) => text.replaceAll(part, part.replaceAll(" ", "\0")), bare);
  return joined
    .split(/[\s;|&<>()`=:,]+/)
    .map((word) => word.replace(/^-[A-Za-z](?=\/)/, "").replaceAll("\0", " "))
    .filter((word) => word.length < 4096 && /^(\/|~|\$\{?HOME|\.\.)/.test(word));
}

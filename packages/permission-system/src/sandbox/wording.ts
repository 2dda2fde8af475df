// What a model reads about the sandbox. None of it is in the prompt: it comes with the result that it explains.
import { clip } from "../wording.ts";

export const hostRefused = (host: string): string => `The sandbox refused the connection to ${host}.\n`;

export const couldNotConfine = (error: unknown): string =>
  `Denied: the sandbox could not confine this command (${(error as Error).message}), so nothing was run.`;

export const REFUSALS = {
  write: (what: string, writable: string[]): string =>
    `A write was refused: ${clip(what, 200)}\nOnly these can be written: ${writable.join(", ")}. Git's hooks and config, and the agents' settings, are read-only.`,
  readOnlyAgent: (what: string): string =>
    `A write was refused: ${clip(what, 200)}\nThis agent cannot change the project. It can write to $TMPDIR.`,
  undone: (paths: string[]): string => `These are read-only, so the change was undone: ${paths.join(", ")}.`,
  hidden: (paths: string[]): string => `Secrets and denied paths cannot be read: ${paths.join(", ")}.`,
  hosts: (hosts: string[]): string => `The user has not allowed a connection to ${hosts.join(", ")}.`,
  network:
    "The network is reached only through $HTTPS_PROXY, and localhost has only the servers that were started in the sandbox.",
  sockets: "The user's Unix sockets, such as Docker's and ssh-agent's, are out of reach.",
  keys: (names: string[]): string => `Keys are taken out of the environment: ${names.join(", ")}.`,
  temp: "/tmp is this session's own, without the files of the user's /tmp.",
};

export const refusalNote = (reasons: string[]): string =>
  `[This command ran in a sandbox. ${reasons.join("\n")}\nIf the task needs that, run the command again with the first line \`# unsandboxed: <reason>\`, which asks the user.]`;

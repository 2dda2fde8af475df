import { join } from "node:path";
import { readJson, writePrivate } from "@pi-kin/prompt-sections/files";
import { type Static, Type } from "typebox";
import { Value } from "typebox/value";

const Stored = Type.Object({
  version: Type.Literal(1),
  /** By project, then by real path: true is allowed, false is refused. */
  projects: Type.Record(Type.String(), Type.Record(Type.String(), Type.Boolean())),
});

export type Decisions = Record<string, boolean>;

function fileIn(agentDir: string): string {
  return join(agentDir, "pi-kin", "reference-approvals.json");
}

function readAll(agentDir: string): Static<typeof Stored> {
  const json = readJson(fileIn(agentDir));
  if (json.status === "missing") return { version: 1, projects: {} };
  if (json.status === "bad") throw new Error(json.problem);
  if (!Value.Check(Stored, json.value)) throw new Error(`${fileIn(agentDir)}: not version 1 of this file`);
  return json.value;
}

/** Throws the cause when the file cannot be understood. */
export function readDecisions(agentDir: string, project: string): Decisions {
  return readAll(agentDir).projects[project] ?? {};
}

/** Adds to what is on disk now, since another Pi may have saved too. Never replaces a file that it cannot read. */
export function saveDecisions(agentDir: string, project: string, decisions: Decisions): void {
  const all = readAll(agentDir);
  all.projects[project] = { ...all.projects[project], ...decisions };
  writePrivate(fileIn(agentDir), `${JSON.stringify(all, null, 2)}\n`);
}

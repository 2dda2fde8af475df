import { readFileSync } from "node:fs";
import { createEventBus, SessionManager } from "@earendil-works/pi-coding-agent";
import { sandbox } from "@pi-kin/testkit/vitest";
import { onTestFinished, vi } from "vitest";
import { loadReferences } from "../src/references.ts";

/** Loads the references of files on a scratch disk, with no Pi process. `choose` answers the dialogs. */
export async function imports(files, options = {}) {
  const { box = sandbox(), context = ["AGENTS.md"], cwd = ".", trusted = false, choose, events } = options;
  box.write(files);
  vi.stubEnv("HOME", box.home);
  onTestFinished(() => void vi.unstubAllEnvs());
  const warnings = [];
  const dialogs = [];
  const ui = {
    notify: (message) => warnings.push(message.replaceAll(box.home, "~")),
    select: async (title, choices) => {
      dialogs.push(title);
      return choices.find((choice) => choose !== "escape" && choice.includes(choose));
    },
  };
  const ctx = { cwd: box.path(cwd), hasUI: true, ui, sessionManager: SessionManager.inMemory() };
  const contextFiles = context.map((name) => ({ path: box.path(name), content: readFileSync(box.path(name), "utf8") }));
  const session = {
    events: events ?? createEventBus(),
    agentDir: box.agentDir,
    trusted,
    attended: !!choose,
    cwd: ctx.cwd,
    discovers: true,
  };
  const copy = await loadReferences(session, ctx, { contextFiles, findsAtStart: true });
  const short = (path) => path.replace(`${box.project}/`, "").replace(box.home, "~");
  const texts = Object.fromEntries(copy.files().map(({ path, content }) => [short(path), content]));
  return { box, ctx, copy, texts, paths: copy.files().map(({ path }) => short(path)), warnings, dialogs };
}

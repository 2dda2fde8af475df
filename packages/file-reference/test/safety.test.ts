import { readFileSync, rmSync, statSync } from "node:fs";
import { createEventBus } from "@earendil-works/pi-coding-agent";
import { answer } from "@pi-kin/prompt-sections";
import { sandbox } from "@pi-kin/testkit/vitest";
import { expect, test } from "vitest";
import { concernAbout } from "../src/safety/reach.ts";
import { imports } from "./imports.ts";

const STORE = "~/.pi/agent/pi-kin/reference-approvals.json";
const OWN = "~/.pi/agent/AGENTS.md";
const KEY = `-----BEGIN OPENSSH PRIVATE KEY-----\n${"A".repeat(70)}\n`;
const project = { root: "/secrets/app", checkout: "/secrets/app" };
const concern = (name) => concernAbout(project, "project", `/secrets/app/${name}`);

test("names that look like secrets", () => {
  const names =
    `.env api/.env.local .ENV prod.env .envrc .npmrc .git/config .aws/config tls/server.key id_ed25519 a.tfstate
    credentials config/secrets.yml client_secret_1.json service-account.json secrets/db auth.json .mcp.json
    .pi/mcp.json .env~ secrets.yml.bak tls/server.key.old .npmrc.orig a.tfstate.1712.backup`.split(/\s+/);
  expect(names.filter((name) => concern(name) !== "looks like a secret")).toEqual([]);
});

test("names that only sound like them", () => {
  const names = `.env.example secrets.sample.yml docs/secrets.md docs/secrets/rotation.md src/env.ts src/credentials.ts
    id_rsa.pub design/tokens.json .github/CONTRIBUTING.md .gitignore package.json`.split(/\s+/);
  expect(names.filter(concern)).toEqual([]);
});

test.each([
  ["dots", { "AGENTS.md": "@../private.md" }],
  ["a sibling with the project's name as its start", { "AGENTS.md": "@../project2/a.md", "~/project2/a.md": "SECRET" }],
  ["a glob", { "AGENTS.md": "@~/*.md" }],
  ["a folder that is a link", { "AGENTS.md": "@docs/", docs: { symlink: ".." } }],
  ["a link among a folder's files", { "AGENTS.md": "@r/", "r/a.md": { symlink: "../../private.md" } }],
  ["a link to a secret inside", { "AGENTS.md": "@a.md", "a.md": { symlink: ".env" }, ".env": "SECRET" }],
  ["a range", { "AGENTS.md": "@.env#L1", ".env": "SECRET" }],
  ["a key under a plain name, without its first line", { "AGENTS.md": "@deploy#L2", deploy: KEY }],
  ["an AGENTS.md that is a link to a file outside", { "AGENTS.md": { symlink: "../x.md" }, "~/x.md": "@private.md" }],
  ["the project's link, named by the user's file", { [OWN]: "@NOTES.md", "NOTES.md": { symlink: "../private.md" } }],
  [
    "the project's link, behind the user's link",
    { [OWN]: "@~/n.md", "~/n.md": { symlink: "project/NOTES.md" }, "NOTES.md": { symlink: "../private.md" } },
  ],
  ["the project's file, named by the user's file", { [OWN]: "@NOTES.md", "NOTES.md": "@~/private.md" }],
  [
    "another clone's file, named by the user's file",
    { [OWN]: "@~/clone/a.md", "~/clone/a.md": "@~/.ssh/id", "~/.ssh/id": "SECRET" },
  ],
])("nothing leaks through %s", async (_, files) => {
  const loaded = await imports({ "~/private.md": "SECRET", ...files }, { context: [OWN in files ? OWN : "AGENTS.md"] });
  expect(JSON.stringify(loaded.texts)).not.toMatch(/SECRET|AAAA/);
  expect(loaded.warnings).toEqual([expect.stringContaining("is not approved")]);
});

test("the user's files, global or above the project, reach outside and on from there", async () => {
  const files = {
    [OWN]: "@~/a.md @~/.npmrc",
    "~/AGENTS.md": "@c.md",
    "~/a.md": "@b.md",
    "~/b.md": "",
    "~/c.md": "",
    "~/.npmrc": "",
  };
  const loaded = await imports(files, { context: [OWN, "~/AGENTS.md"] });
  expect(loaded).toMatchObject({ paths: ["~/a.md", "~/b.md", "~/.npmrc", "~/c.md"], warnings: [] });
});

test("the file above a submodule came with the clone, so it is not the user's", async () => {
  const files = {
    ".git/HEAD": "",
    ".gitmodules": "",
    "lib/.git": "gitdir: ../.git/modules/lib",
    "AGENTS.md": "@~/a.md",
    "~/a.md": "",
  };
  expect(await imports(files, { cwd: "lib" })).toMatchObject({
    paths: [],
    warnings: [expect.stringContaining("outside")],
  });
});

test("an approval is for one project and real path, and gives the file no rights of its own", async () => {
  const files = { "AGENTS.md": "@n.md", "n.md": { symlink: "../notes.md" }, "~/notes.md": "NOTES", "~/other.md": "" };
  const { box, dialogs, paths } = await imports(files, { choose: "Yes" });
  expect(dialogs).toEqual(["Send this file to the model, as AGENTS.md:1 asks?\n  ~/notes.md is outside the project"]);
  expect(paths).toEqual(["~/notes.md"]);
  expect(statSync(box.path(STORE)).mode & 0o777).toBe(0o600);
  expect((await imports({ "~/notes.md": "@other.md" }, { box })).paths).toEqual(["~/notes.md"]);
  const elsewhere = { box, cwd: "~/second", context: ["~/second/AGENTS.md"] };
  expect((await imports({ "~/second/AGENTS.md": "@~/notes.md" }, elsewhere)).paths).toEqual([]);
});

test("an approval does not follow a link to its next target, and a secret outside is called one", async () => {
  const files = { "AGENTS.md": "@n.md", "n.md": { symlink: "../notes.md" }, "~/notes.md": "", "~/.netrc": "SECRET" };
  const { box } = await imports(files, { choose: "Yes" });
  rmSync(box.path("n.md"));
  expect(await imports({ "n.md": { symlink: "../.netrc" } }, { box, choose: "not now" })).toMatchObject({
    paths: [],
    dialogs: [expect.stringContaining("~/.netrc looks like a secret")],
  });
});

test.each([
  ["a secret inside", { "CLAUDE.md": { symlink: ".env" }, ".env": "" }, 1],
  ["a key under a plain name", { "CLAUDE.md": { symlink: "deploy" }, deploy: KEY }, 1],
  ["a file of the project's", { "CLAUDE.md": { symlink: "docs/ai.md" }, "docs/ai.md": "" }, 0],
])("a context file that is a link to %s", async (_, files, questions) => {
  expect((await imports(files, { context: ["CLAUDE.md"], choose: "Yes" })).dialogs).toHaveLength(questions);
});

test("a project that is reached through a link needs no approvals", async () => {
  const files = { "~/work": { symlink: "project" }, "AGENTS.md": "@a.md @r/", "a.md": "", "r/b.md": "" };
  const loaded = await imports(files, { cwd: "~/work", context: ["~/work/AGENTS.md"] });
  expect(loaded).toMatchObject({ paths: ["a.md", "r/b.md"], warnings: [] });
});

test("one dialog lists a folder's files; a refusal is remembered only when asked; Escape ends the questions", async () => {
  const files = { "AGENTS.md": "@~/n/ @.env", "~/n/a.md": "", "~/n/b.md": "", ".env": "" };
  const { box, ...escaped } = await imports(files, { choose: "escape" });
  expect(escaped).toMatchObject({ paths: [], dialogs: [expect.stringMatching(/a\.md.*\n.*b\.md/)] });
  expect((await imports({}, { box, choose: "not now" })).dialogs).toHaveLength(2);
  expect((await imports({}, { box, choose: "not ask again" })).dialogs).toHaveLength(2);
  expect(await imports({}, { box, choose: "Yes" })).toMatchObject({ paths: [], dialogs: [], warnings: [] });
});

test("version 1 of the stored approvals opens", async () => {
  const box = sandbox({ "AGENTS.md": "@~/notes.md @.env", "~/notes.md": "", ".env": "" });
  const sample = readFileSync(new URL("stored/reference-approvals.json", import.meta.url), "utf8");
  const loaded = await imports({ [STORE]: sample.replaceAll("/home/user", box.home) }, { box });
  expect(loaded).toMatchObject({ paths: ["~/notes.md"], warnings: [] });
});

test.each(['{"version": 2, "projects": {}}', "{broken"])(
  "a store that reads %s is kept, and the user is asked",
  async (store) => {
    const { box, paths, warnings } = await imports(
      { [STORE]: store, "AGENTS.md": "@.env", ".env": "" },
      { choose: "Yes" },
    );
    expect([paths, readFileSync(box.path(STORE), "utf8")]).toEqual([[".env"], store]);
    expect(warnings).toEqual([expect.stringContaining("are ignored"), expect.stringContaining("this session only")]);
  },
);

test("the guard judges real paths, the user's own included, before anyone is asked", async () => {
  const events = createEventBus();
  answer(events, "may-read", (path) =>
    path.endsWith("no.md") ? { allowed: false, reason: "a rule" } : { allowed: true },
  );
  const files = {
    [OWN]: "@~/no.md",
    "AGENTS.md": "@a.md @b.md",
    "a.md": { symlink: "../no.md" },
    "b.md": "",
    "~/no.md": "",
  };
  expect(await imports(files, { events, choose: "Yes", context: [OWN, "AGENTS.md"] })).toMatchObject({
    paths: ["b.md"],
    dialogs: [],
    warnings: [`${OWN}:1: skipped ~/no.md: denied by permission-system: a rule`],
  });
});

test("when the guard cannot answer, nothing is read and there is one warning", async () => {
  const events = createEventBus();
  events.on("pi-kin:may-read", ({ reply }) => reply(99, undefined));
  const loaded = await imports({ "AGENTS.md": "@a.md @b.md", "a.md": "", "b.md": "" }, { events });
  expect(loaded).toMatchObject({ paths: [], warnings: [expect.stringContaining("different versions")] });
});

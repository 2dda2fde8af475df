import { sandbox, scene } from "@pi-kin/testkit/vitest";
import { expect, test } from "vitest";
import { findProject, isInside, realPath, settingsFiles } from "../src/project.ts";
import { extension } from "./extension.ts";

function repository() {
  const box = sandbox({ "src/a.txt": "" });
  box.git("init");
  box.git("commit", "--allow-empty", "-m", "first");
  box.git("worktree", "add", "--quiet", box.path("~/tree"));
  return box;
}

test("without git, the project is the working folder", () => {
  const box = sandbox({ "src/a.txt": "" });
  expect(findProject(box.path("src"))).toEqual({ root: box.path("src"), checkout: box.path("src") });
});

test("a subfolder, a link to it and a worktree all belong to the repository", () => {
  const box = repository();
  box.write({ "~/link": { symlink: "project/src" } });
  for (const cwd of ["src", "~/link"])
    expect(findProject(box.path(cwd))).toEqual({ root: box.project, checkout: box.project });
  expect(findProject(box.path("~/tree"))).toEqual({ root: box.project, checkout: box.path("~/tree") });
});

test.each([
  ["claims another's worktree", { "~/x/.git": "gitdir: ../project/.git/worktrees/tree" }],
  [
    "brings its own proof",
    { "~/x/.git": "gitdir: g", "~/x/g/commondir": "../../project/.git", "~/x/g/gitdir": "../.git" },
  ],
  ["is a submodule's", { "~/x/.git": "gitdir: ../project/.git/modules/x" }],
  ["is nonsense", { "~/x/.git": "\0" }],
])("a folder whose .git file %s is a project of its own", (_, files) => {
  const box = repository();
  box.write(files);
  expect(findProject(box.path("~/x")).root).toBe(box.path("~/x"));
});

test("a real path resolves the links in as much as exists", () => {
  const box = sandbox({ out: { symlink: ".." }, loop: { symlink: "loop" } });
  expect(realPath(box.path("out/new/file"))).toBe(box.path("~/new/file"));
  expect(realPath(box.path("loop"))).toBe(box.path("loop"));
});

test("inside means the folder or under it, not a name that starts alike", () => {
  const paths = ["/a/b", "/a/b/c", "/a/b/..c", "/a/bc", "/a", "/a/b/../c"];
  expect(paths.map((path) => isInside("/a/b", path))).toEqual([true, true, true, false, false, false]);
});

const settings = { ".pi/settings.json": "{}" };

test.each([
  { name: "Pi's default for a plain folder is no decision", trusted: false },
  { name: "--approve is one", args: ["--approve"], trusted: true },
  { name: "so is a saved one", saved: true, trusted: true },
  { name: "--no-approve beats a saved one", saved: true, files: settings, args: ["--no-approve"], trusted: false },
  { name: "a question that nobody could answer is a no", files: settings, trusted: false },
])("trust: $name", async ({ files, args, saved, trusted }) => {
  const probe = extension(`pi.on("session_start", (_, ctx) => console.error("trusted=" + kin.isTrusted(ctx)))`);
  const s = await scene({ files: { ...files, "~/probe.ts": probe }, extensions: ["~/probe.ts"], args });
  if (saved) s.write({ "~/.pi/agent/trust.json": JSON.stringify({ [s.project]: true }) });
  expect((await s.print("go")).stderr).toContain(`trusted=${trusted}`);
});

test("settings are the user's, the checkout's, then the working folder's, each once", () => {
  const box = sandbox({ ".git/HEAD": "", "api/a": "", link: { symlink: "." } });
  const filesIn = (cwd, trusted) =>
    settingsFiles("a.json", { agentDir: box.agentDir, project: findProject(cwd), cwd, trusted });
  const [user, top, api] = ["~/.pi/agent/a.json", ".pi/a.json", "api/.pi/a.json"].map(box.path);
  expect(filesIn(box.path("api"), false)).toEqual([
    { path: user, trusted: true },
    { path: top, trusted: false },
    { path: api, trusted: false },
  ]);
  expect(filesIn(box.path("link"), true)).toEqual([user, top].map((path) => ({ path, trusted: true })));
});

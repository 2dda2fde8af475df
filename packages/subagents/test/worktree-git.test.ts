// Worktrees against real git, with a shell command in the child's place. worktree.test.ts has the stories with Pi.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { findProject } from "@pi-kin/prompt-sections/project";
import { createSandbox, until } from "@pi-kin/testkit";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { strayFromWorktree } from "../src/child/worktree-paths.ts";
import { closeWorktree } from "../src/worktrees/close.ts";
import { openWorktree } from "../src/worktrees/open.ts";
import { planWorktree } from "../src/worktrees/plan.ts";
import { applyWork, finishWork } from "../src/worktrees/take.ts";
import { aboutWorktree } from "../src/worktrees/wording.ts";

const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

function repository(files = {}) {
  const config = '[user]\nname = test\nemail = test@example.invalid\n[protocol "file"]\nallow = always\n';
  const box = createSandbox({
    "a.txt": LINES,
    ".gitignore": "node_modules\n.env*\n*.log\n",
    "~/.gitconfig": config,
    ...files,
  });
  vi.stubEnv("HOME", box.home);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    box.remove();
  });
  const sh = (command, cwd = box.project) =>
    execFileSync("bash", ["-ec", command], { cwd, env: box.env, encoding: "utf8", stdio: "pipe" });
  sh("git init -qb main; git add .; git commit -qm start");
  let count = 0;
  const plan = (settings = {}, folder = box.project) =>
    planWorktree(folder, {
      agentDir: box.agentDir,
      id: `id${++count}`,
      name: "x",
      settings,
      project: findProject(box.project),
    });
  const open = (tree, resumed = false, signal = new AbortController().signal) =>
    openWorktree(tree, signal, { sessionId: "none", resumed });
  /** One attempt, in which the child runs `command`. */
  async function attempt(tree, command, resumed = false) {
    const news = await open(tree, resumed);
    const output = sh(command, tree.path);
    const outcome = await closeWorktree(tree, false);
    const changes =
      outcome.work &&
      box
        .git("-C", tree.repository ?? ".", "diff", "--name-status", outcome.work.from, outcome.work.branch)
        .replaceAll("\t", " ");
    return { tree, news, output, changes, ...outcome };
  }
  const run = async (command, settings, folder) => attempt(await plan(settings, folder), command);
  /** Runs the command that the model is told. */
  const take = ({ worktreeNote }) =>
    spawnSync("bash", ["-c", /^\(cd .*/m.exec(worktreeNote)[0]], { cwd: box.home, env: box.env }).status;
  const read = (name) => readFileSync(box.path(name), "utf8");
  return { ...box, sh, plan, open, attempt, run, take, read };
}

describe("a worktree is ready for work", () => {
  test("its dependencies are copies, whose links lead to its own sources", async () => {
    const r = repository({ "packages/lib/index.js": "parent's\n", "packages/app/package.json": "{}" });
    r.write({
      "node_modules/dep/index.js": "dep\n",
      "node_modules/lib": { symlink: "../packages/lib" },
      "node_modules/absolute": { symlink: r.path("packages/lib") },
      "node_modules/linked": { symlink: "../../elsewhere" },
      "~/elsewhere/index.js": "elsewhere\n",
      "~/shared/own/index.js": "own\n",
      "packages/app/node_modules": { symlink: r.path("~/shared") },
    });
    const { output, changes, tree } = await r.run(`echo "child's" > packages/lib/index.js
      cat node_modules/{dep,lib,absolute,linked}/index.js packages/app/node_modules/own/index.js
      echo changed | tee node_modules/{dep,absolute}/index.js packages/app/node_modules/own/index.js > /dev/null`);
    expect(output).toBe("dep\nchild's\nchild's\nelsewhere\nown\n");
    expect(["node_modules/dep", "packages/lib", "~/shared/own"].map((name) => r.read(`${name}/index.js`))).toEqual([
      "dep\n",
      "parent's\n",
      "own\n",
    ]);
    expect([changes, existsSync(tree.path)]).toEqual(["M packages/lib/index.js", false]);
  });

  test("dependencies that git does not ignore are still in no commit", async () => {
    const r = repository({ ".gitignore": "", "fixture/node_modules/kept.js": "" });
    r.write({ "node_modules/dep.js": "dep\n" });
    const { output, work } = await r.run(
      "cat node_modules/dep.js; touch node_modules/more.js b.txt fixture/node_modules/new.js",
    );
    expect(output).toBe("dep\n");
    expect(r.git("ls-tree", "-r", "--name-only", work.branch)).toMatch(
      /^.gitignore\na.txt\nb.txt\n.*kept.js\n.*new.js$/,
    );
  });

  test.each([
    ["as UTF-8", (text) => text],
    ["with a mark and CRLF", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
    ["as UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
  ])(".worktreeinclude %s names what is copied, and the brief names the rest", async (_how, save) => {
    const r = repository({ ".worktreeinclude": save(".env*\n# not this one\n!.env.prod\n") });
    r.write({ ".env": "A\n", "new/.env.local": "B\n", ".env.prod": "C", "node_modules/x/.env": "", "debug.log": "" });
    const { output, tree, worktreeNote } = await r.run("cat .env new/.env.local; echo more >> .env; ls -A", {
      worktreeDependencies: false,
    });
    expect(output).not.toMatch(/prod|node_modules/);
    expect([output.slice(0, 4), r.read(".env")]).toEqual(["A\nB\n", "A\n"]);
    expect(aboutWorktree(tree)).toMatch(/Not copied from your parent: node_modules, .env.prod, debug.log.$/);
    expect(worktreeNote).toBe("It changed no file, and its worktree was removed.");
  });

  test("what the setup makes is no work, but what the child makes beside it is", async () => {
    const r = repository({ "lock.json": "old\n", "gone.txt": "" });
    const worktreeSetup =
      'echo new > lock.json; rm gone.txt; echo "$PI_KIN_ORIGIN" > made.txt; mkdir logs; touch logs/a.log';
    const idle = await r.run("cat lock.json made.txt", { worktreeSetup });
    expect([idle.output, idle.work, idle.treeKept]).toEqual([`new\n${r.project}\n`, undefined, undefined]);
    const busy = await r.run("touch b.txt logs/own.log; git add -A; git commit -qm all", { worktreeSetup });
    expect([busy.changes, busy.worktreeNote]).toEqual(["A b.txt", expect.stringMatching(/kept at .*: logs\/own.log$/)]);
    expect((await r.attempt(busy.tree, "touch c.txt", true)).changes).toBe("A b.txt\nA c.txt");
  });

  test("a failed setup is told to both, and none runs in another repository", async () => {
    const r = repository();
    const worktreeSetup = "touch ran.log; echo NO_NETWORK >&2; exit 3";
    const failed = await r.run("true", { worktreeSetup });
    for (const text of [failed.news, failed.worktreeNote]) expect(text).toContain("failed: exit status 3. NO_NETWORK");
    r.sh("git clone -q . cloned");
    expect((await r.run("ls", { worktreeSetup }, r.path("cloned"))).output).toBe("a.txt\n");
  });

  test("a submodule that the setup checks out keeps the tree only once the child has changed it", async () => {
    const r = repository();
    r.sh("git clone -q . ../lib; git submodule add -q ../lib; git commit -qm lib");
    const settings = { worktreeSetup: "git submodule update --init" };
    expect((await r.run("cat lib/a.txt", settings)).worktreeNote).toMatch(/was removed.$/);
    expect((await r.run("echo x >> lib/a.txt", settings)).worktreeNote).toMatch(/submodule: lib$/);
  });

  test("a refusal names no path that is not there, and a grandchild keeps out of both checkouts", async () => {
    const r = repository();
    r.write({ ".env": "" });
    const child = await r.plan();
    await r.open(child);
    const grandchild = await r.plan({}, child.path);
    await r.open(grandchild);
    const refusal = (path) => strayFromWorktree(grandchild, grandchild.path, [grandchild.path], { path });
    expect(refusal(r.path(".env"))).toContain("has no copy of it");
    for (const top of [r.project, child.path])
      expect(refusal(`${top}/a.txt`)).toContain(`Use ${grandchild.path}/a.txt`);
    await closeWorktree(child, false);
    r.sh("touch b.txt", grandchild.path);
    expect((await closeWorktree(grandchild, false)).work.files).toBe(1);
    expect(r.git("worktree", "list").split("\n")).toHaveLength(1);
  });
});

describe("only what a child changed is its work", () => {
  const commit = "git add -A; git commit -qm work";
  test.each([
    ["git checkout -q release", undefined],
    ["git reset -q --hard HEAD~", undefined],
    ["git checkout -q release; touch b.txt", "A b.txt"],
    [`git checkout -q -b topic release; touch b.txt; ${commit}; touch c.txt`, "A b.txt\nA c.txt"],
    [`touch b.txt; ${commit}; touch c.txt; git add .; git commit -q --amend -m again`, "A b.txt\nA c.txt"],
    ["touch b.txt; git add .; git commit -q --amend -m amended", "A b.txt"],
    ["git reset -q --soft HEAD~; touch b.txt", "A b.txt"],
    ["git checkout -q release; git checkout -q -; rm untracked.txt", "D untracked.txt"],
  ])("%s", async (command, expected) => {
    const r = repository({ ".worktreeinclude": ".env" });
    r.sh("git checkout -qb release; git rm -q .gitignore; git commit -qm release; git checkout -q main");
    r.write({ "untracked.txt": "the user's", "a.txt": "edited", ".env": "SECRET", "node_modules/x.js": "" });
    const { changes, treeKept, worktreeNote } = await r.run(command);
    expect([changes, treeKept], worktreeNote).toEqual([expected, undefined]);
    expect(r.git("log", "--branches=pi-kin/*", "--format=", "--name-only")).not.toMatch(/\.env|node_modules/);
  });

  test("a branch that is ahead of a clean parent is no work either, and commits left on a branch are named", async () => {
    const r = repository();
    r.sh(`git checkout -qb release; git rm -q a.txt; git commit -qm release; git checkout -q main`);
    const { work, worktreeNote } = await r.run(
      `git checkout -qb topic; touch b.txt; ${commit}; git checkout -q release`,
    );
    expect([work, worktreeNote]).toEqual([undefined, expect.stringContaining("commits that are only on topic")]);
  });

  test.each([
    ["checkout", `git -c filter.die.smudge='kill -9 $PPID' checkout -q release`],
    ["rebase", `echo child > a.txt; ${commit}; git rebase release`],
  ])("nothing is offered from the middle of the child's own %s", async (_name, command) => {
    const r = repository({ ".gitattributes": "a.txt filter=die\n" });
    r.sh("git checkout -qb release; echo release > a.txt; git commit -qam release; git checkout -q main");
    r.write({ "untracked.txt": "the user's" });
    const { work, worktreeNote } = await r.run(`${command} || true`);
    expect([work, worktreeNote]).toEqual([undefined, expect.stringMatching(/kept at .* a git command is unfinished/)]);
  });

  test("in a submodule with extensions.worktreeConfig", async () => {
    const r = repository();
    r.sh("git clone -q . ../lib; git submodule add -q ../lib; git -C lib config extensions.worktreeConfig true");
    const done = await r.run("touch b.txt; git status --short", {}, r.path("lib"));
    expect([done.output, done.work.files, done.treeKept]).toEqual(["?? b.txt\n", 1, undefined]);
    expect([r.take(done), r.git("-C", "lib", "status", "--short")]).toEqual([0, "?? b.txt"]);
  });

  test.each(["model", "user"])("in a sparse checkout, files outside the set too, taken by the %s", async (who) => {
    const r = repository({ "in/a": "a\n", "out/b": "b\n", "out/c": "c\n" });
    r.sh("git sparse-checkout set --sparse-index in");
    const done = await r.run("test ! -e out; mkdir out; echo new | tee in/a out/b out/new");
    expect([done.changes, done.treeKept]).toEqual(["M in/a\nM out/b\nA out/new", undefined]);
    expect(who === "model" ? r.take(done) : (await applyWork(done.tree, done.work, false)).length).toBe(0);
    expect(["in/a", "out/b", "out/new"].map(r.read)).toEqual(Array(3).fill("new\n"));
  });

  test("a nested repository with no commit is left out, in the parent and in the child", async () => {
    const r = repository();
    r.sh("git init -q theirs; touch theirs/x");
    const { tree, changes, worktreeNote } = await r.run("git init -q dist; touch dist/x b.txt");
    expect([tree.missing, changes]).toEqual([["theirs/"], "A b.txt"]);
    expect(worktreeNote).toMatch(/kept at .* because it holds .*: dist\/$/);
  });

  test("a stopped checkout ends at once, and leaves nothing", async () => {
    const r = repository({ ".gitattributes": "a.txt filter=slow\n" });
    r.git("config", "filter.slow.smudge", 'touch "$HOME/started"; while [ -e "$HOME/started" ]; do sleep 0.05; done');
    const stop = new AbortController();
    const trees = [await r.plan(), await r.plan(), await r.plan(), await r.plan()];
    const opening = Promise.allSettled(trees.map((tree) => r.open(tree, false, stop.signal)));
    await until(() => existsSync(r.path("~/started")));
    stop.abort("ESC");
    expect((await opening).map(({ reason }) => reason)).toEqual(Array(4).fill("ESC"));
    for (const tree of trees) expect((await closeWorktree(tree, false)).work).toBe(undefined);
    expect([readdirSync(r.path("~/.pi/agent/pi-kin/worktrees")), r.git("worktree", "list").split("\n").length]).toEqual(
      [[], 1],
    );
  });

  test("trees of the first release: a whole one is saved, and one whose checkout was cut short is not", async () => {
    const r = repository();
    const [base, origin] = [r.git("rev-parse", "HEAD"), realpathSync(r.project)];
    const [whole, half] = ["whole", "half"].map((id) => ({
      origin,
      base,
      path: r.path(`~/trees/${id}`),
      branch: `pi-kin/${id}`,
    }));
    r.git("worktree", "add", "-q", "--detach", whole.path);
    r.git("worktree", "add", "-q", "--detach", "--no-checkout", "--lock", "--reason", "initializing", half.path);
    r.sh(`touch b.txt; ${commit}`, whole.path);
    expect((await r.attempt(whole, "touch c.txt", true)).changes).toBe("A b.txt\nA c.txt");
    expect((await r.attempt(whole, "touch d.txt", true)).changes).toBe("A b.txt\nA c.txt\nA d.txt");
    expect([(await closeWorktree(half, false)).work, r.git("worktree", "list").split("\n").length]).toEqual([
      undefined,
      1,
    ]);
  });
});

describe.each(["model", "user"])("when the %s takes the work", (who) => {
  async function take(r, done) {
    if (who === "model") return r.take(done) === 0;
    const clean = await applyWork(done.tree, done.work, true).then(
      (conflicts) => conflicts.length === 0,
      () => false,
    );
    if (clean) await finishWork(done.tree, done.work, "applied");
    return clean;
  }

  test("it merges with newer edits, leaves the index alone, and a resumed child starts from the result", async () => {
    const r = repository({ "old name.txt": LINES.repeat(2), "gone.txt": "x" });
    r.write({ "untracked.txt": LINES });
    const done = await r.run(`sed -i.log 's/^3/child/' a.txt untracked.txt; rm *.log gone.txt; mv "old name.txt" é.txt
      printf '\\0\\377' > binary; printf 'caf\\351 \\r\\n' > latin1.txt`);
    r.write({ "a.txt": LINES.replace("5", "staged") });
    r.git("add", "a.txt");
    const edited = LINES.replace("5", "user");
    r.write({ "a.txt": edited, "untracked.txt": edited, "old name.txt": edited + LINES });
    const index = readFileSync(r.path(".git/index"));
    expect(await take(r, done)).toBe(true);
    expect(readFileSync(r.path(".git/index"))).toEqual(index);
    const merged = edited.replace("3", "child");
    expect(["a.txt", "untracked.txt", "é.txt"].map(r.read)).toEqual([merged, merged, edited + LINES]);
    expect(readFileSync(r.path("latin1.txt"), "latin1") + readFileSync(r.path("binary"), "latin1")).toBe(
      "café \r\n\0ÿ",
    );
    expect([existsSync(r.path("gone.txt")), r.git("branch", "--list", "pi-kin/*")]).toEqual([false, ""]);
    const again = await r.attempt(done.tree, "cat a.txt; touch b.txt", true);
    expect([again.output, again.changes, again.news]).toEqual([
      merged,
      "A b.txt",
      expect.stringContaining("made again"),
    ]);
    expect((await r.attempt(done.tree, "touch c.txt", true)).changes).toBe("A b.txt\nA c.txt");
  });

  test("a conflict loses neither side, and the branch stays", async () => {
    const r = repository({ "b.txt": "b\n" });
    const [edits, deletes, overwrites] = [
      await r.run("echo child > a.txt"),
      await r.run("rm b.txt; touch c.txt"),
      await r.run("echo child > .env; git add -f .env"),
    ];
    r.write({ "a.txt": "user\n", "b.txt": "user\n", ".env": "user\n" });
    expect([await applyWork(edits.tree, edits.work, false), r.read("a.txt")]).toEqual([["a.txt"], "user\n"]);
    for (const done of [edits, deletes, overwrites]) expect(await take(r, done)).toBe(false);
    expect(r.read("a.txt")).toMatch(/^<{7}.*\nuser\n[\s\S]*child\n>{7}/);
    expect([r.read("b.txt"), existsSync(r.path("c.txt")), r.read(".env")]).toEqual([
      "user\n",
      false,
      expect.stringContaining("user"),
    ]);
    expect(r.git("branch", "--list", "pi-kin/*").split("\n")).toHaveLength(3);
    rmSync(r.path("a.txt"));
    await expect(applyWork(edits.tree, edits.work, true)).rejects.toThrow(
      "a.txt, which has been deleted or renamed here",
    );
  });
});

import { dirname, resolve } from "node:path";
import { followLinks, isFolder, MAX_PATH, under } from "../disk/paths.ts";
import { isFreeToRead, isGitInternal, isHarmlessDevice, isProtected, isSecret } from "../policy/builtin.ts";
import { isCatchAll, isFallback, type Rule } from "../policy/rules.ts";
import { checkoutOf, namesOf, type Workspace } from "../policy/workspace.ts";
import type { Access } from "../shell/effects.ts";
import { APPLIES, type Approval, ASKS, type Check, type JudgeContext, PASSES, verdictOf } from "./verdict.ts";

interface Target {
  path: string;
  /** The names by which rules know it. The first is shown. */
  names: string[];
  inside: boolean;
}

function targetOf(workspace: Workspace, path: string, folder: boolean): Target {
  const checkout = checkoutOf(workspace, path);
  const names = namesOf(workspace, path, checkout);
  // `docs/*` is meant for the folder too.
  return { path, names: folder ? [...names, ...names.map((name) => `${name}/`)] : names, inside: !!checkout };
}

/** Puts one access to a file to every gate. `tool` is the file tool that makes it, whose own rules apply too. */
export function fileChecks(written: string, access: Access, context: JudgeContext, tool?: string): Check[] {
  const { workspace, policy } = context;
  if (written.length > 2 * MAX_PATH) throw new Error(`a path has more than ${MAX_PATH} characters`);
  const spelled = resolve(written);
  if (isHarmlessDevice(spelled)) return [];
  const path = followLinks(written);
  const folder = isFolder(path);
  const real = targetOf(workspace, path, folder);
  const alias = spelled === path ? [] : [targetOf(workspace, spelled, folder)];
  const writes = access === "change" || access === "write" || access === "delete";
  const free = !writes && isFreeToRead(workspace, policy, path);
  const sides = writes ? ["write"] : access === "mention" && !free ? ["read", "write"] : ["read"];

  const checks: Check[] = [];
  const add = ({ names }: Target, surfaces: string[], check: Partial<Check> & Pick<Check, "appliesTo">): void => {
    const subject = names[0] ?? path;
    const offer = { surface: surfaces.at(-1) ?? "path", pattern: subject, exact: true };
    checks.push({ subject, surfaces, values: names, otherwise: PASSES, offer, changes: writes, ...check });
  };
  // An allow must hold for the real path. The path as it was spelled can only restrict.
  const restrict = (surfaces: string[], appliesTo: Check["appliesTo"]): void => {
    add(real, surfaces, { appliesTo });
    for (const other of alias) add(other, surfaces, { appliesTo: APPLIES.exceptions });
  };
  const named = free
    ? (rule: Rule) => !isFallback(rule) && (!isCatchAll(rule) || rule.action !== "ask")
    : APPLIES.named;

  for (const side of sides) {
    const surfaces = ["path", `path_${side}`];
    if (access !== "list" || folder) restrict(surfaces, named);
    if (access !== "list" && !folder) {
      for (const secret of [real, ...alias].filter((target) => isSecret(workspace, target.path))) {
        add(secret, surfaces, { appliesTo: APPLIES.specific, otherwise: { action: "deny", by: "secret" } });
      }
    }
    if (real.inside) continue;
    const gate = `external_directory_${side}`;
    add(real, ["external_directory", gate], {
      appliesTo: free ? APPLIES.exceptions : APPLIES.all,
      otherwise: free ? PASSES : { action: "ask", by: "outside" },
      offer: folderOffer(gate, real, folder, workspace),
    });
  }

  if (access === "write" || access === "delete") {
    const surface = tool ?? "write";
    const edits = access === "write" && real.inside && !isGitInternal(path);
    add(real, [surface], {
      appliesTo: APPLIES.all,
      otherwise: ASKS,
      edits,
      offer: folderOffer("write", real, false, workspace),
    });
    for (const other of alias) add(other, [surface], { appliesTo: APPLIES.exceptions });
  } else if (tool) {
    const otherwise = { action: "allow", by: free ? "plumbing" : "reads" } as const;
    add(real, [tool], {
      appliesTo: free ? named : APPLIES.all,
      otherwise,
      offer: folderOffer(tool, real, folder, workspace),
    });
    for (const other of alias) add(other, [tool], { appliesTo: APPLIES.exceptions });
  }
  // A file that the rules keep from one tool is not open to a command that does the same.
  if (writes && !tool)
    for (const surface of access === "change" ? ["write", "edit"] : ["edit"]) restrict([surface], APPLIES.exceptions);
  if (access === "read" && tool !== "read") restrict(["read"], APPLIES.exceptions);

  if (sides.includes("write") && [real, ...alias].some((target) => isProtected(workspace, target.path))) {
    const by = writes ? "protected" : "mentionsProtected";
    add(real, ["protected"], { appliesTo: APPLIES.none, otherwise: { action: "ask", by } });
  }
  const skill = sides.includes("read") && access !== "list" && workspace.skills.find((one) => under(one.path, path));
  return skill ? [...checks, nameCheck("skill", skill.name)] : checks;
}

/** A skill or an agent, which passes unless a rule names it. */
export function nameCheck(surface: string, name: string): Check {
  const otherwise = { action: "allow", by: "plumbing" } as const;
  const offer = { surface, pattern: name, exact: true };
  return {
    subject: `${surface} ${name}`,
    surfaces: [surface],
    values: [name],
    appliesTo: APPLIES.named,
    otherwise,
    offer,
  };
}

/** The file's folder, unless that is as wide as the project, the home folder or /etc. */
function folderOffer(
  surface: string,
  { path, names, inside }: Target,
  isItself: boolean,
  workspace: Workspace,
): Approval {
  const [name = path] = names;
  const folder = isItself ? name : dirname(name);
  const wide = inside
    ? folder === "."
    : folder.split("/").length < 3 || !!under(folder, workspace.home) || !!under(folder, workspace.project.root);
  return wide || /[*?]/.test(folder) ? { surface, pattern: name, exact: true } : { surface, pattern: `${folder}/*` };
}

/** The verdict on showing a file's content, as `tool` would. */
export function judgeRead(path: string, context: JudgeContext, tool?: string): ReturnType<typeof verdictOf> {
  return verdictOf(fileChecks(path, "read", context, tool), context);
}

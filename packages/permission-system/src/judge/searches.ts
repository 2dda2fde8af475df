import { followLinks, isFolder, under } from "../disk/paths.ts";
import { type Entry, walkTree } from "../disk/tree.ts";
import { isProtected, isSecret } from "../policy/builtin.ts";
import { isCatchAll } from "../policy/rules.ts";
import { matchesPattern } from "../policy/wildcard.ts";
import { checkoutOf, namesOf } from "../policy/workspace.ts";
import type { Search } from "../shell/effects.ts";
import { fileChecks } from "./files.ts";
import { APPLIES, type Check, type JudgeContext, listsFor, rulingFor } from "./verdict.ts";

const MAX_NAMED = 20;

/** The checks for the restricted files that a search of a folder would open, or that removing it would delete. */
export function searchChecks(search: Search, context: JudgeContext): Check[] {
  const { workspace, policy } = context;
  const root = followLinks(search.root);
  if (!isFolder(root)) return [];
  const reads = search.access === "read";
  const { entries, complete } = walkTree(root, search.walk);
  const surfaces = reads ? ["path", "path_read", "read"] : ["path", "path_write", "write", "edit"];
  const restricting = listsFor(policy.rules, surfaces)
    .flat()
    .filter((rule) => rule.action !== "allow" && (!isCatchAll(rule) || rule.surface.startsWith("path")))
    .flatMap((rule) => rule.forms);
  const checkout = checkoutOf(workspace, root);
  // Cheap enough for every entry. Only those that it picks get the full checks.
  const suspect = ({ path, kind, name }: Entry): boolean => {
    if (kind === "link") return !!search.walk.followsLinks;
    if (isSecret(workspace, path) || (!reads && name === ".pi" && isProtected(workspace, path))) return true;
    const names = restricting.length > 0 ? namesOf(workspace, kind === "folder" ? `${path}/*` : path, checkout) : [];
    return restricting.some((form) => names.some((text) => matchesPattern(form, text)));
  };

  const denied: Entry[] = [];
  const checks: Check[] = [];
  for (const entry of entries) {
    if (denied.length > MAX_NAMED) break;
    if (!suspect(entry) || denied.some(({ path }) => under(path, entry.path))) continue;
    const own = fileChecks(entry.path, reads ? "read" : "change", context);
    if (own.some((check) => rulingFor(check, policy).action === "deny")) denied.push(entry);
    checks.push(...own);
  }
  if (!reads) {
    // A folder may be removed with a secret in it, if a person agrees.
    const asks = { action: "ask", by: "deletesSecret" } as const;
    return checks.map((check) => (check.otherwise.by === "secret" ? { ...check, otherwise: asks } : check));
  }
  const forms =
    denied.length > MAX_NAMED
      ? []
      : denied.map(({ name, kind }) => search.exclusion?.(name.replaceAll("'", "?"), kind === "folder"));
  const exclusion = [...new Set(forms)].join(" ");
  const offer = { surface: "large_search", pattern: root, exact: true };
  const tooLarge: Check = {
    subject: root,
    surfaces: [],
    values: [root],
    appliesTo: APPLIES.none,
    otherwise: { action: "ask", by: "largeSearch" },
    offer,
  };
  return [...checks.map((check) => ({ ...check, exclusion })), ...(complete ? [] : [tooLarge])];
}

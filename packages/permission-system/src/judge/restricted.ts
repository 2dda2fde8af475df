// Which entries of a large tree the guard restricts, kept between calls.
import { mayBeSecretIn } from "@pi-kin/prompt-sections/secrets";
import { createScanner, type Inspect, type Scanner } from "../disk/scan.ts";
import { type Entry, kindOf, NOT_ENTERED } from "../disk/tree.ts";
import { isProtected, isSecret } from "../policy/builtin.ts";
import type { Policy } from "../policy/policy.ts";
import type { Rule } from "../policy/rules.ts";
import { checkoutOf, namesOf, resolvedForms } from "../policy/workspace.ts";
import { APPLIES, fits, type JudgeContext, PASSES, restrictingRules, rulingFor } from "./verdict.ts";

/** An entry that may be kept from being read or removed. A link always may. */
export interface Suspect extends Pick<Entry, "path" | "kind"> {
  read: boolean;
  delete: boolean;
}

/** The surfaces that are decided together, as in files.ts. */
const SURFACES = {
  read: [["path", "path_read"], ["read"]],
  delete: [["path", "path_write"], ["write"], ["edit"]],
};
const MAX_SCANNERS = 4;
/** An unused scanner gives back its memory and its watches, also after a reload. */
const IDLE_MS = 30 * 60 * 1000;

const keys = new WeakMap<Policy, string>();
/** The one that was used last comes last. */
const scanners = new Map<string, { scanner: Scanner<Suspect>; timer: NodeJS.Timeout }>();

/** A session and its children share one scanner while their file rules are the same. */
export function scannerFor(context: JudgeContext): Scanner<Suspect> {
  const { policy, workspace } = context;
  if (!keys.has(policy)) {
    const lists = [policy.rules, ...policy.ancestors];
    keys.set(
      policy,
      JSON.stringify(lists.map((rules) => rules.filter(({ surface }) => !/^(bash|mcp)$/.test(surface)))),
    );
  }
  const key = [workspace.startedIn, workspace.home, workspace.agentDir, keys.get(policy)].join("\0");
  const drop = (name: string): void => {
    scanners.get(name)?.scanner.close();
    clearTimeout(scanners.get(name)?.timer);
    scanners.delete(name);
  };
  const used = scanners.get(key) ?? {
    scanner: createScanner(inspector(context)),
    timer: setTimeout(drop, IDLE_MS, key).unref(),
  };
  used.timer.refresh();
  scanners.delete(key);
  scanners.set(key, used);
  [...scanners.keys()].slice(0, -MAX_SCANNERS).forEach(drop);
  return used.scanner;
}

function inspector({ workspace, policy }: JudgeContext): Inspect<Suspect> {
  const counts = (rule: Rule): boolean =>
    rule.surface.toLowerCase().startsWith("path") ? APPLIES.named(rule) : APPLIES.exceptions(rule);
  const forms = restrictingRules(policy, Object.values(SURFACES).flat(2))
    .filter(counts)
    .flatMap((rule) => [...rule.forms, ...resolvedForms(workspace, rule)]);
  const mayMatch = roughTest(forms, workspace.project.checkout);
  const isRuledOut = (names: string[], surfaces: string[]): boolean => {
    const resembles = (rule: Rule): boolean => fits(resolvedForms(workspace, rule), names);
    const check = { subject: "", surfaces, values: names, resembles, appliesTo: counts, otherwise: PASSES };
    return rulingFor(check, policy).action !== "allow";
  };
  return (folder) => {
    const mayBeSecret = mayBeSecretIn(workspace, folder);
    const mayMatchHere = mayMatch(folder);
    let place: { checkout?: string } | undefined;
    return (path, item) => {
      const kind = kindOf(item);
      const enter = kind === "folder" && !NOT_ENTERED.has(item.name);
      const always = kind === "link" || (kind === "file" && mayBeSecret(item.name) && isSecret(workspace, path));
      const found = {
        path,
        kind,
        read: always,
        delete: always || (item.name[0] === "." && isProtected(workspace, path)),
      };
      if (!always && mayMatchHere(item.name, path)) {
        place ??= { checkout: checkoutOf(workspace, folder) };
        const own = namesOf(workspace, path, place.checkout);
        const names = kind === "folder" ? own.flatMap((name) => [name, `${name}/`]) : own;
        found.read = SURFACES.read.some((surfaces) => isRuledOut(names, surfaces));
        found.delete ||= SURFACES.delete.some((surfaces) => isRuledOut(names, surfaces));
      }
      return { found: found.read || found.delete ? found : undefined, enter };
    };
  };
}

/**
 * Matching every pattern against every spelling of every path would take seconds. A pattern can match only a path that
 * holds all its plain parts, and one regular expression looks for the longest part of each.
 */
export function roughTest(
  forms: string[],
  checkout: string,
): (folder: string) => (name: string, path: string) => boolean {
  const partsOf = (form: string): string[] =>
    form
      .split(/[*?/ ]/)
      .filter((part) => part !== ".." && part !== "." && !checkout.includes(part))
      .sort((a, b) => b.length - a.length);
  const patterns = [...new Map(forms.map(partsOf).map((parts) => [parts.join("/"), parts])).values()];
  const longest = new RegExp(["(?!)", ...patterns.map(([part = ""]) => part.replace(/\W/g, "\\$&"))].join("|"));
  return (folder) => {
    const inFolder = longest.test(folder);
    return (name, path) =>
      (inFolder || longest.test(name)) && patterns.some((parts) => parts.every((part) => path.includes(part)));
  };
}

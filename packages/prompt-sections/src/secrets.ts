// The files that hold secrets, by name. The guard, its sandbox and file-reference all go by this table.
import { existsSync, statSync } from "node:fs";
import { join, sep } from "node:path";

/** The folders that give a name its meaning. All are absolute. */
export interface SecretScope {
  home: string;
  agentDir: string;
  /** A project may itself lie in a folder named `secrets`. That does not make its files secret. */
  project?: { root: string; checkout: string };
}

const oneOf = (...sources: string[]): RegExp => new RegExp(`^(?:${sources.join("|")})$`, "i");

/** Secret in any folder. */
const NAMES = oneOf(
  String.raw`.*\.(env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars(\.json)?|tfstate|kubeconfig)`,
  String.raw`\.env[._-].+|\.envrc|\.flaskenv|\.dev\.vars(\..+)?|id_(rsa|dsa|ecdsa|ed25519)[^.]*`,
  String.raw`[._]netrc|\.(git-credentials|pgpass|pypirc|htpasswd|my\.cnf|s3cfg|claude\.json|vault[-_](token|pass\w*)(\.txt)?)`,
  String.raw`\.\w+_history|credentials|kubeconfig([._-](dev\w*|prod\w*|stag\w*|test|local|admin))?(\.(ya?ml|json))?|wp-config\.php|local\.settings\.json`,
  String.raw`\.?(secrets?|credentials?|passwords|api[-_]?keys?)([._-](local|dev\w*|prod\w*|staging))?\.(json|ya?ml|toml|ini|txt|csv|xml|conf|properties)`,
  String.raw`.+[._-](secrets|credentials)\.(json|toml|ini|txt|csv|conf|properties)|(password|token)\.txt`,
  String.raw`(service[-_]?account|client_secret).*\.json`,
);

/** Also the names of source folders and of a command's words, so these count only for a file that exists. */
const PLAIN_WORDS = oneOf(String.raw`\.?(secrets?|credentials?|passwords?|token)|.+\.secrets?`);

/** Other programs' stores, as paths from the home folder. They count under any folder, such as another user's home. */
const STORES = [
  ".ssh/",
  ".gnupg/",
  ".password-store/",
  ".aws/credentials",
  ".aws/sso/",
  ".aws/cli/cache/",
  ".azure/msal_token_cache.json",
  ".azure/accessTokens.json",
  ".azure/service_principal_entries.json",
  ".docker/config.json",
  ".kube/config",
  ".config/gh/hosts.yml",
  ".config/rclone/rclone.conf",
  ".config/gcloud/credentials.db",
  ".config/gcloud/access_tokens.db",
  ".config/gcloud/application_default_credentials.json",
  ".config/gcloud/legacy_credentials/",
  ".claude/.credentials.json",
  ".codex/auth.json",
  ".cargo/credentials.toml",
  ".gem/credentials",
  ".terraform.d/credentials.tfrc.json",
  ".cache/huggingface/token",
];
// XDG_CONFIG_HOME can move what is under `.config`.
const storeSource = (store: string): string =>
  store
    .replace(/^\.config\//, "")
    .replaceAll(".", "\\.")
    .replace(/\/$/, "/.");
const IN_STORE = new RegExp(
  `/(?:${STORES.map((store) => storeSource(store) + (store.endsWith("/") ? "" : "$")).join("|")})|^/proc/.+/environ$|^/etc/g?shadow-?$`,
  "i",
);

/** A project's own copies of these hold settings, and are committed. */
const ONLY_AT_HOME = [".npmrc", ".yarnrc.yml"];
const ONLY_IN_AGENT_DIR = ["auth.json", "mcp-auth.json"];

const IN_SECRETS_FOLDER = /\/\.?(secrets|credentials)\/(.*\/)?([^/.]+|[^/]+\.(json|ya?ml|toml|ini|txt|csv|conf))$/i;

/** Samples, public halves of keys and documents. */
const HARMLESS = new RegExp(
  [
    String.raw`[./_-](example|sample|template|tmpl|dist|defaults|schema)(\.(env|json|ya?ml|toml|ini|txt|tfvars))?$`,
    String.raw`\.(pub|d\.ts|md)$|/\.ssh/(config|known_hosts)$|[/._-](ca|cacert|cert|chain|fullchain|public|pub)\.(pem|key)$`,
  ].join("|"),
  "i",
);

/** What editors, patches and people add to the name of a copy, at its end or before its extension. */
const BACKUP_ENDING =
  /(~|\.~\d+~|[._-](bak|bk|bkp|backup|old|orig|original|save|sw[op]|tmp|copy|prev)([._-]?\d[\d_T-]*)?|\.(\d[\d_T-]*|new|gz|xz|bz2|zst|rpm(save|new)|dpkg-(old|dist)))$/i;
const STORE_COPY = /(?<=\/\.(?:ssh|gnupg|aws|kube))[._-](bak|backup|old|orig)(?=\/)/i;
const BACKUP_INFIX = /(?<=[^/])( copy( \d+)?| - copy| ?\(\d+\)|[._-](bak|backup|old|orig))(?=(\.\w+)?$)/i;
const EDITOR_COPY = /(?<=\/)(?:\.([^/]+)\.sw[op]|#([^/]+)#)$/;
const MAX_BACKUP_MARKS = 4;

/** Whether an absolute path names a secret, or a backup copy of one. Links are not followed. */
export function isSecret(scope: SecretScope, path: string): boolean {
  if (path.endsWith(".md")) return false; // The commonest case at start-up, which then compiles no pattern.
  const names = originalsOf(slashed(path));
  return names.some((name) => isSecretName(scope, name, path)) && !names.some((name) => HARMLESS.test(name));
}

/** Every name in `NAMES`, `PLAIN_WORDS` and the `ONLY_` lists has one of these. */
const NAME_HINT =
  /env|pem|key|p8|p12|pfx|ppk|jks|kdbx|\.tf|kube|\.dev|id_|netrc|cred|pass|pirc|cnf|s3cfg|claude|_history|wp-|local\.s|secret|token|account|npmrc|yarnrc|auth|shadow/i;
const storeFolders = STORES.map((store) => storeSource(store).split("/")[0]);
const FOLDER_HINT = new RegExp(
  `/(?:${storeFolders.join("|")}|\\.?secrets|\\.?credentials)([._-](bak|backup|old|orig))?(/|$)`,
  "i",
);

/**
 * For a walk over many files: a quick test of the names in one folder, which touches no disk. It passes every name
 * that `isSecret` would, and some more.
 */
export function mayBeSecretIn(_scope: SecretScope, folder: string): (name: string) => boolean {
  return FOLDER_HINT.test(slashed(folder)) ? () => true : (name) => NAME_HINT.test(name);
}

/**
 * The secrets that exist in well-known places outside any project: files, and folders that are secret throughout.
 * For the others, walk a folder and ask `isSecret`.
 */
export function knownSecrets({ home, agentDir }: SecretScope): string[] {
  return [
    ...[...STORES, ...ONLY_AT_HOME].map((name) => join(home, name.replace(/\/$/, ""))),
    ...ONLY_IN_AGENT_DIR.map((name) => join(agentDir, name)),
  ].filter((path) => existsSync(path));
}

/** The path, and each path that it could be a copy of. */
function originalsOf(path: string): string[] {
  const paths = [path];
  for (let last = path; paths.length <= MAX_BACKUP_MARKS; paths.push(last)) {
    const before = last;
    last = last.replace(EDITOR_COPY, "$1$2");
    if (last === before) last = last.replace(BACKUP_ENDING, "");
    if (last === before) last = last.replace(BACKUP_INFIX, "");
    if (last === before) last = last.replace(STORE_COPY, "");
    if (last === before) break;
  }
  // Vim's copy of `.env` is `.env.swp`, with no dot added.
  return /\.sw[op]$/.test(path) ? [...paths, path.slice(0, -4)] : paths;
}

function isSecretName({ home, agentDir, project }: SecretScope, path: string, onDisk: string): boolean {
  const cut = path.lastIndexOf("/");
  const name = path.slice(cut + 1);
  if (NAMES.test(name) || IN_STORE.test(path)) return true;
  if (ONLY_AT_HOME.includes(name)) return path.slice(0, cut) === slashed(home);
  if (ONLY_IN_AGENT_DIR.includes(name) && path.slice(0, cut) === slashed(agentDir)) return true;
  if (PLAIN_WORDS.test(name)) return isFile(onDisk);
  if (!IN_SECRETS_FOLDER.test(path)) return false;
  const top = [project?.checkout, project?.root].find((folder) => folder && path.startsWith(`${slashed(folder)}/`));
  return IN_SECRETS_FOLDER.test(path.slice(top?.length)) && isFile(onDisk);
}

function slashed(path: string): string {
  return sep === "/" ? path : path.replaceAll(sep, "/");
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

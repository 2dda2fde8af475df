import { basename, dirname } from "node:path";
import { sandbox } from "@pi-kin/testkit/vitest";
import { expect, test } from "vitest";
import { isSecret, knownSecrets, mayBeSecretIn } from "../src/secrets.ts";

const words = (text) => text.trim().split(/\s+/);

/** Which of these files, made in a project, count as secret. */
function secretsAmong(names, top = ".") {
  const box = sandbox(Object.fromEntries(names.map((name) => [name, ""])));
  const project = { root: box.path(top), checkout: box.path(top) };
  const scope = { home: box.home, agentDir: box.agentDir, project };
  const secrets = names.filter((name) => isSecret(scope, box.path(name)));
  const missedByQuickTest = secrets
    .map(box.path)
    .filter((path) => !mayBeSecretIn(scope, dirname(path))(basename(path)));
  expect(missedByQuickTest).toEqual([]);
  return secrets;
}

const SECRETS = words(`
  .env api/.env.local prod.env .envrc .flaskenv tls/server.key id_ed25519 a.tfstate prod.tfvars kubeconfig .netrc
  credentials config/secrets.yml client_secret_1.json service-account.json gcp-credentials.json wp-config.php .token
  secrets/db ~/.npmrc ~/.ssh/work ~/.kube/config ~/.config/gh/hosts.yml ~/.pi/agent/auth.json ~/.zsh_history
  a.pem a.p8 a.p12 a.pfx a.ppk a.jks a.keystore a.kdbx .dev.vars .git-credentials .pgpass .pypirc .htpasswd .my.cnf
  kubeconfig-prod kubeconfig.staging.yaml ~/.config/rclone/rclone.conf
  .s3cfg ~/.claude.json .vault-token local.settings.json passwords.csv api-keys.json app.secret ~/.yarnrc.yml
  ~/.gnupg/a ~/.docker/config.json ~/.aws/sso/a.json ~/.config/gcloud/legacy_credentials/a ~/.codex/auth.json`);

test("secrets are known by name", () => expect(secretsAmong(SECRETS)).toEqual(SECRETS));

test.each([
  "~",
  ".bak",
  ".old",
  ".orig",
  "_backup",
  ".1",
  ".bak.2",
  ".2025-01-31",
  ".1712.backup",
  ".swp",
  " copy",
  ".bak-2025-01-31",
  ".gz",
  ".new",
  ".rpmsave",
])("a copy that ends in %j is as secret", (ending) => {
  const copies = SECRETS.map((name) => name + ending);
  expect(secretsAmong(copies)).toEqual(copies);
});

test("so are editors' and file managers' copies", () => {
  const copies = [
    ".server.key.swp",
    "#secrets.yml#",
    "secrets copy 2.yml",
    "credentials (1).json",
    "secrets.old.yml",
    "~/.ssh.bak/work",
  ];
  expect(secretsAmong(copies)).toEqual(copies);
});

test("names that only sound like secrets", () => {
  const names = words(`
    .env.example .env.example.bak secrets.sample.yml docs/secrets.md docs/secrets/rotation.md src/env.ts id_rsa.pub
    src/credentials.ts src/secrets/index.ts design/tokens.json .npmrc .git/config locales/auth.json certs/ca.pem
    ~/.ssh/known_hosts.old ~/.aws/config notes.txt.bak locales/reset-password.json k8s/external-secrets.yaml`);
  expect(secretsAmong(names)).toEqual([]);
});

test("a folder named like a secret is none, nor is a project inside one", () => {
  const box = sandbox({ "go/token/token.go": "" });
  expect(isSecret(box, box.path("go/token"))).toBe(false);
  const names = ["secrets/app/package.json", "secrets/app/secrets/db"];
  expect(secretsAmong(names, "secrets/app")).toEqual(["secrets/app/secrets/db"]);
});

test("the known secrets are those that exist", () => {
  const box = sandbox({ "~/.ssh/work": "", "~/.aws/config": "", "~/.npmrc": "", "~/.pi/agent/auth.json": "" });
  expect(knownSecrets(box)).toEqual(["~/.ssh", "~/.npmrc", "~/.pi/agent/auth.json"].map(box.path));
});

test("the quick test rules out ordinary names", () => {
  expect(["index.ts", "README.md", "server.key"].filter(mayBeSecretIn({}, "/app/src"))).toEqual(["server.key"]);
});

import { sandbox } from "@pi-kin/testkit/vitest";
import { expect, test } from "vitest";
import { offersOf } from "../src/judge/offers.ts";
import { judgeIn, policyFile, USER_POLICY } from "./world.ts";

const FILES = {
  ".git/HEAD": "",
  "src/a.ts": "",
  "~/code/lib/.git/HEAD": "",
  "~/code/lib/src/a.ts": "",
  "~/code/other/a": "",
};

/** A line is a command, or a file tool's name and a path after a colon. */
const callOf = (line) => {
  const [, tool, path] = /^(read|write|edit): (.*)/.exec(line) ?? [];
  return tool ? [tool, { path }] : ["bash", { command: line }];
};

// Each row: what the user says "for this session" to, what then passes, and what still asks.
test.each([
  [["mise run a"], ["mise run b -- -v"], ["mise run deploy", "mise run $task", "mise exec -- node", "go test"]],
  [
    ["npm run lint"],
    ["npm run test:ci -- --force"],
    ["npm run db:drop", "npm publish", "npm install x", "npm run a --script-shell x"],
  ],
  [["go test ./a"], ["go test -run X ./b"], ["go test -exec x ./a", "go run .", "go build"]],
  [
    ["go test", "go build"],
    ["cargo clippy", "npx tsc", "uv run pytest -x", "mise run a"],
    ["npm run release", "npx foo", "go run ."],
  ],
  [["git checkout -b a"], ["git checkout -b b"], ["git checkout -- .", "git checkout -b b -f", "git checkout main"]],
  [["git stash"], ["git stash pop"], ["git stash drop", "git stash $verb", "git stash clear"]],
  [
    ["git add .", "git branch a"],
    ["git commit -m x", "git tag v1"],
    ["git branch -D a", "git tag -d v1", "git push", "git reset --hard"],
  ],
  [["git push origin a"], ["git push origin a"], ["git push origin main", "git push -f origin a"]],
  [
    ["python3 tool.py list"],
    ["python3 tool.py show -v"],
    ["python3 tool.py purge", "python3 other.py", "python3 -c 1"],
  ],
  [["uv run python -c 1", "node -e 1", "bash -s"], [], ["uv run python -c 2", "node -e 2"]],
  [["./deploy.sh staging"], [], ["./deploy.sh production"]],
  [["terraform plan"], ["terraform plan -out x"], ["terraform apply", "terraform destroy"]],
  [["aws s3 ls"], ["aws s3 ls s3://a"], ["aws s3 rm s3://a"]],
  [
    ["rm a", "ssh host ls", "kill 1", "docker run a", "npm install a", "sudo ls"],
    [],
    ["rm a b", "ssh host ls -a", "kill 1 2", "docker run a b", "npm install a b", "sudo ls a"],
  ],
  [
    ["gh pr view 1"],
    [
      "gh run list",
      "gh api repos/a/b/pulls --paginate",
      "gh api graphql -f query='{ viewer { login } }'",
      "gh api -X GET search/code -f q=x",
    ],
    [
      "gh pr merge 1",
      "gh api repos/a/b -X DELETE",
      "gh api repos/a/b/issues -f title=x",
      "gh api graphql -f query='mutation { x }'",
      "gh api $path",
      "gh auth token",
      "gh auth status -t",
      "gh pr view --jq env",
      "docker ps",
    ],
  ],
  [["kubectl get pods"], ["kubectl logs a"], ["kubectl get secret a", "kubectl delete pod a"]],
  [
    ["gh api repos/a/b/pulls/1/comments/2/replies -f body=x"],
    ["gh api repos/a/b/pulls/3/comments/4/replies -f body=y"],
    ["gh api repos/a/c/pulls/1/comments/2/replies -f body=x", "gh api repos/a/b/pulls/1/comments/2/replies -X DELETE"],
  ],
  [
    ["cat $(npm root -g)/a/b.js"],
    ["grep -r x $(go env GOMODCACHE)/a"],
    ["cat $(npm root -g)/../../a", "cat $X", "echo > $(npm root -g)/a"],
  ],
  [
    ["read: ../code/lib/src/a.ts"],
    ["read: ../code/lib/README.md", "git -C ../code/lib log"],
    ["write: ../code/lib/a", "read: ../code/other/a"],
  ],
  [
    ["write: ../code/lib/src/a.ts"],
    ["edit: ../code/lib/b", "read: ../code/lib/b"],
    ["write: ../code/lib/.git/hooks/x"],
  ],
  [["cd ../code/new && ls"], ["read: ../code/new/a"], ["read: ../code/other/a"]],
  [["write: /tmp/pi-kin-none/a"], ["echo > /var/tmp/pi-kin-none.log"], ["write: ../a", "rm /tmp/pi-kin-none/a"]],
  [
    ["edit: src/x/a.ts"],
    ["write: src/y/b.ts", "mv src/a.ts src/b.ts", "mkdir src/z"],
    ["write: docs/a", "mv src/a.ts b.ts", "rm src/a.ts"],
  ],
  [
    ["edit: src/a.ts", "write: a.md"],
    ["write: docs/a"],
    ["write: .git/config", "write: .env", "write: .pi/settings.json", "write: ../a"],
  ],
])("after a yes to %j", (approved, passing, asking) => {
  const approvals = [];
  const { verdict, action } = judgeIn(sandbox(FILES), { approvals });
  for (const line of approved) {
    expect(action(...callOf(line)), line).toBe("ask");
    approvals.push(...offersOf(verdict(...callOf(line))));
  }
  for (const line of [...approved, ...passing]) expect(action(...callOf(line)), line).toBe("allow");
  for (const line of asking) expect(action(...callOf(line)), line).toBe("ask");
});

test("a kind's name is also a rule's pattern, and read-only mode asks about a query", () => {
  const box = sandbox({ [USER_POLICY]: policyFile({ bash: { "gh (queries)": "allow" } }) });
  const { bash } = judgeIn(box, { mode: "read-only" });
  expect(["gh pr list", "docker ps", "gh pr close 1"].map(bash)).toEqual(["allow", "ask", "deny"]);
});

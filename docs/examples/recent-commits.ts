import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { addSection, isSupportedPi } from "@pi-kin/prompt-sections";

export default function recentCommits(pi: ExtensionAPI): void {
  if (!isSupportedPi()) return;
  // Read once: a commit made during the session must not change the prompt.
  let commits: string | undefined;
  pi.on("session_start", () => {
    commits = undefined;
  });
  addSection(pi, {
    name: "recent_commits",
    layer: "session",
    async text({ cwd }) {
      commits ??= (await pi.exec("git", ["log", "-5", "--format=%s"], { cwd })).stdout.trim();
      return commits;
    },
  });
}

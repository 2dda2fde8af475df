import type { Agent } from "../data/agent.ts";

const MOST = 8;

/** The agents that fit a query best. A rare word counts for more than a common one, and a name for more than a description. */
export function searchAgents(agents: readonly Agent[], query: string): Agent[] {
  const words = [...new Set(query.toLowerCase().match(/[\p{L}\p{N}+#]{2,}/gu))].slice(0, 20);
  const scored = agents.map((agent) => ({ agent, score: 0 }));
  for (const word of words) {
    // Only the start of a long word must agree, so that "migrations" finds "migrate".
    const start = word.slice(0, Math.max(5, word.length - 4)).replaceAll("+", "\\+");
    const pattern = new RegExp(`(?<![a-z])${start}${word.length < 4 ? "(?![a-z])" : ""}`, "i");
    const hits = scored.filter(({ agent }) => pattern.test(agent.name) || pattern.test(agent.description));
    for (const hit of hits)
      hit.score += (pattern.test(hit.agent.name) ? 2 : 1) * Math.log(1 + agents.length / hits.length);
  }
  const found = scored.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
  return found.slice(0, MOST).map(({ agent }) => agent);
}

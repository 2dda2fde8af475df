import { blankAgent } from "../agents/agent.ts";
import { discover } from "../discovery.ts";
import { laneFor } from "../resolve/lanes.ts";
import { checkRoom, type Moment } from "../resolve/moment.ts";
import { resolveCall } from "../resolve/resolve.ts";
import { seedOf } from "../runs/transcript.ts";
import type { Parent } from "./session.ts";

/**
 * Resolves a call that nobody made, and drops the result. A third of a first spawn is loading and compiling this
 * code, which is better done while the model writes its first answer. It starts nothing and writes nothing.
 */
export async function rehearse(parent: Parent): Promise<void> {
  if (parent.family || !parent.session || !parent.ctx.model) return;
  const agent = { ...blankAgent("rehearsal", "built-in"), role: "<", tools: ["read"] };
  const assistant = { timestamp: 0, content: [] } as unknown as Moment["assistant"];
  const prompt = { text: "", sections: {} };
  const moment = { key: "", request: [], prompt, branch: [], assistant, callId: "", nested: false, active: [] };
  const call = { task: "<", agent: agent.name, context: "fork" };
  const { spec } = await resolveCall({ ...parent, agents: () => [agent] }, call, moment, await discover(parent));
  seedOf(spec, moment, undefined);
  laneFor(parent.ctx.model, parent.settings());
  checkRoom(parent, spec);
}

import { discover } from "../discovery.ts";
import { limitsOf, toolsOf } from "../resolve/choices.ts";
import { regrant } from "../resolve/grants.ts";
import { type Lane, laneFor } from "../resolve/lanes.ts";
import { checkRoom, momentOf } from "../resolve/moment.ts";
import { resolveCall } from "../resolve/resolve.ts";
import type { Spec } from "../resolve/spec.ts";
import type { Family } from "../runs/family.ts";
import { isLive, type RunState } from "../runs/state.ts";
import { seedOf } from "../runs/transcript.ts";
import { LIMITS } from "../settings.ts";
import type { Args, Call } from "../tools.ts";
import { refusals, toChild } from "../wording.ts";
import type { Parent } from "./session.ts";

export async function spawn(
  parent: Parent,
  family: Family,
  { id, args }: Call<"subagent">,
): Promise<{ id: string; background: boolean }> {
  const moment = momentOf(parent, id);
  const { spec, prefix, background, color } = await resolveCall(parent, args, moment, await discover(parent));
  checkRoom(parent, spec);
  checkQueue(family);
  const namesake = family.find(spec.name);
  if (namesake && (isLive(namesake) || namesake.status === "waiting")) {
    spec.name = `${spec.name}-${spec.id.slice(0, 4)}`;
    spec.identity.name = spec.name;
  }
  const { entries, text } = seedOf(spec, moment, parent.ctx.sessionManager.getSessionFile());
  const transcript = family.store.save(spec, text, prefix);
  const { name, context, model, sessionId, worktree } = spec;
  const identity = {
    id: spec.id,
    name,
    agent: spec.identity.agent,
    color,
    context,
    model,
    sessionId,
    worktree,
    transcript,
  };
  family.start(
    { ...identity, ownOffset: family.store.sizeOf(transcript) },
    { spec, prefix, transcript, entries, lane: laneOf(parent, spec), messages: [] },
  );
  return { id: spec.id, background };
}

export function resume(
  parent: Parent,
  family: Family,
  run: RunState,
  args: Args<"subagent">,
): { id: string; background: boolean } {
  if (isLive(run)) throw new Error(refusals.stillLive(run.name));
  checkQueue(family);
  let stored: ReturnType<Family["store"]["load"]>;
  try {
    stored = family.store.load(run);
  } catch (error) {
    throw new Error(refusals.noHistory(run.name, (error as Error).message));
  }
  const { identity, filters } = stored.spec;
  if (identity.trusted && !parent.trusted && identity.permissions.length + filters.excludeExtensions.length > 0) {
    throw new Error(refusals.noHistory(run.name, refusals.trustWithdrawn));
  }
  // A question interrupts the task that the schema was for. A finished run's next task is another.
  const schema = run.status === "done" ? undefined : stored.spec.schema;
  const grant = regrant(stored.spec.grant, toolsOf(parent));
  const spec = { ...stored.spec, grant, ...limitsOf(args, { ...stored.spec, schema }) };
  const { id, name, agent, color, context, model, sessionId, worktree, transcript, ownOffset } = run;
  family.start(
    { id, name, agent, color, context, model, sessionId, worktree, transcript, ownOffset },
    {
      spec,
      prefix: stored.prefix,
      transcript,
      lane: laneOf(parent, spec),
      messages: [toChild.resume(args.task, args.schema)],
    },
  );
  return { id, background: args.background ?? false };
}

function checkQueue(family: Family): void {
  if (family.liveCount >= LIMITS.concurrent) throw new Error(refusals.queueFull(LIMITS.concurrent));
}

function laneOf(parent: Parent, { model: { provider, id } }: Spec): Lane {
  return laneFor({ provider, baseUrl: parent.ctx.modelRegistry.find(provider, id)?.baseUrl ?? "" }, parent.settings());
}

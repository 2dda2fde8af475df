// Answers the contract's client.

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { answer, type Questions } from "@pi-kin/prompt-sections";
import type { RunRequest } from "../data/request.ts";
import type { RunState } from "../data/run.ts";
import { publicRun } from "../runs/public.ts";
import { causes, STATUS } from "../wording.ts";
import type { Access } from "./access.ts";

const RECEIVERS = ["caller", "conversation", "model"];

export function answerLink({ events }: ExtensionAPI, access: Access): void {
  answer(events, "list-runs", async () => (await access.join()).manager?.runs.map(publicRun) ?? []);

  answer(events, "start-run", ({ request, resultTo }) =>
    runOrRefusal(async () => {
      if (!RECEIVERS.includes(resultTo)) throw new Error(`resultTo must be one of: ${RECEIVERS.join(", ")}.`);
      return access.start(request as RunRequest, { resultTo });
    }),
  );

  answer(events, "wait-run", (id) =>
    runOrRefusal(async () => {
      const manager = await access.manager();
      const run = manager.get(String(id));
      const ending = (): Promise<RunState> => manager.wait(run.id);
      // On a local server the model's runs wait for their parent, which may be waiting here.
      return run.startedBy === "extension" ? ending() : manager.activity.waitingFor(ending);
    }),
  );

  answer(events, "steer-run", ({ id, message }) =>
    runOrRefusal(async () => {
      const manager = await access.manager();
      const run = manager.get(String(id));
      if (typeof message !== "string" || !message.trim()) throw new Error("message is empty.");
      if (manager.steer(run.id, message, "extension")) return run;
      throw new Error(`"${run.name}" takes no message (${STATUS[run.status]}). Continue it with resume.`);
    }),
  );

  answer(events, "stop-run", (id) =>
    runOrRefusal(async () => {
      const manager = await access.manager();
      const run = manager.get(String(id));
      await manager.stop(run.id, causes.byOtherExtension);
      return manager.get(run.id);
    }),
  );
}

function runOrRefusal(work: () => Promise<RunState>): Promise<Questions["start-run"]["output"]> {
  return work().then(
    (run) => ({ run: publicRun(run) }),
    (error: Error) => ({ refusal: error.message }),
  );
}

import { join } from "node:path";
import { REPO, until } from "@pi-kin/testkit/vitest";

const CLIENT = JSON.stringify(join(REPO, "packages/prompt-sections/src/subagents.ts"));

/**
 * Another author's extension. `/do CODE` runs the body of an async function and reports what it returns or throws.
 * `log` reports at any time.
 */
export const caller = (factory = "") => `
  import { subagentsOf } from ${CLIENT};
  export default (pi) => {
    const subagents = subagentsOf(pi);
    const log = (kind, value) => console.error("LOG " + JSON.stringify({ kind, value }));
    const outcome = (work) => work.catch((error) => ({ thrown: error.message }));
    const verb = (name, params) => new Promise((resolve) => {
      const requestId = crypto.randomUUID();
      pi.events.on("subagents:rpc:" + name + ":reply:" + requestId, resolve);
      pi.events.emit("subagents:rpc:" + name, { requestId, ...params });
    });
    pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() });
    pi.registerCommand("do", {
      async handler(code, ctx) {
        const body = new (async () => {}).constructor("pi", "ctx", "subagents", "verb", "log", code);
        log("did", await outcome(body(pi, ctx, subagents, verb, log)));
      },
    });
    ${factory}
  };`;

/** Drives `caller` in a Pi. */
export function drive(rpc) {
  const logged = (kind) =>
    [...rpc.stderr().matchAll(/^LOG (.*)\n/gm)]
      .map(([, line]) => JSON.parse(line))
      .filter((entry) => entry.kind === kind)
      .map(({ value }) => value);
  const untilLogged = (kind, match = () => true) =>
    until(
      () => logged(kind).find(match),
      () => `"${kind}" in ${rpc.stderr().slice(-2000)}`,
    );
  return {
    ...rpc,
    logged,
    untilLogged,
    errors: () => rpc.events.filter(({ type }) => type === "extension_error"),
    async do(code) {
      const before = logged("did").length;
      await rpc.prompt(`/do ${code}`);
      await until(() => logged("did").length > before);
      return logged("did")[before];
    },
  };
}

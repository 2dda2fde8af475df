// npm run tool -- node bench/sandbox-run.ts COMMAND
// Has real Pi run a command in this repository in sandbox mode, with a scratch home, and prints what the model gets.
import { call, createScene, extensionSource, inTurn, REPO } from "@pi-kin/testkit";

const command = process.argv[2] ?? "npm test";
const scene = await createScene({
  extensions: [extensionSource("permission-system")],
  args: ["--permission-mode", "sandbox"],
  cwd: REPO,
  model: inTurn(call("bash", { command: `(${command}\n) && echo "Passed in the sandbox $PI_SANDBOX"` })),
});
const { stderr } = await scene.print("go");
const result = scene.requests.at(-1)?.last ?? "";
await scene.close();
console.log(stderr + result);
process.exitCode = /^Passed in the sandbox \S/m.test(result) ? 0 : 1;

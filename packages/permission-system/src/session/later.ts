// What no session needs in order to start. It is loaded on first use, as one chunk.
export { checkSandbox } from "../sandbox/availability.ts";
export { guardCall } from "../sandbox/calls.ts";
export { cycleMode, runPermissionsCommand } from "../views/command.ts";
export { relayChildQuestion } from "./events.ts";
export { gate } from "./gate.ts";
export { withoutRestricted } from "./grep-results.ts";

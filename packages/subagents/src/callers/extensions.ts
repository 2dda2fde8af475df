import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Session } from "../parent/lifecycle.ts";
import { accessTo } from "./access.ts";
import { answerLink } from "./link.ts";
import { serveNicobailon } from "./nicobailon.ts";
import { serveTintinweb } from "./tintinweb.ts";

/** Lets other extensions use runs: through the contract's client, or as they would use one of our peers. */
export function registerForExtensions(pi: ExtensionAPI, session: Session): void {
  const access = accessTo(pi, session);
  answerLink(pi, access);
  serveTintinweb(pi, access);
  serveNicobailon(pi, access);
  // Last, since the protocols still speak in their own handlers.
  pi.on("session_shutdown", access.close);
}

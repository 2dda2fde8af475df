// Apart from files.ts, so that reading plain text does not load the JSON parser.
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

/** Decodes UTF-8, or UTF-16 with its byte order mark. Lines end in `\n` afterwards. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes).replace(/\r\n?/g, "\n");
}

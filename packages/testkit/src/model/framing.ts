// How a list of events becomes the body of a response.
import { crc32 } from "node:zlib";

export type Event = { type?: string } & Record<string, unknown>;

export interface Framing {
  contentType: string;
  body(events: Event[]): string | Buffer;
}

export function serverSentEvents(ending = ""): Framing {
  const line = (event: Event): string =>
    `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;
  return { contentType: "text/event-stream", body: (events) => events.map(line).join("") + ending };
}

export const AWS_EVENT_STREAM: Framing = {
  contentType: "application/vnd.amazon.eventstream",
  body: (events) => Buffer.concat(events.map(awsMessage)),
};

const STRING_HEADER = 7;
const bigEndian = (value: number): Buffer => Buffer.from(Uint32Array.of(value).buffer).reverse();
const withChecksum = (...parts: Buffer[]): Buffer => Buffer.concat([...parts, bigEndian(crc32(Buffer.concat(parts)))]);

/** Two lengths and their checksum, the headers, the payload, and a checksum of all that. */
function awsMessage({ type = "", ...event }: Event): Buffer {
  const headers = Buffer.concat(
    Object.entries({ ":message-type": "event", ":event-type": type }).flatMap(([name, value]) => [
      Buffer.of(name.length),
      Buffer.from(name),
      Buffer.of(STRING_HEADER, 0, value.length),
      Buffer.from(value),
    ]),
  );
  const payload = Buffer.from(JSON.stringify(event));
  const lengths = withChecksum(bigEndian(16 + headers.length + payload.length), bigEndian(headers.length));
  return withChecksum(lengths, headers, payload);
}

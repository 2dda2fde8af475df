// Codex's WebSocket transport, in front of its HTTP wire. Only what Pi's client uses: whole text frames, and closing.
import { createHash } from "node:crypto";
import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import type { Wire } from "./request.ts";

/** From RFC 6455. */
const HANDSHAKE_SUFFIX = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
const [TEXT, CLOSE] = [0x81, 0x88];
const OF_HANDSHAKE = /^(host|connection|upgrade|sec-.*)$/;

/** Posts each `response.create` to `url` with the handshake's headers, and `x-socket-request` to count them. */
export async function relay({ headers }: IncomingMessage, socket: Duplex, url: string): Promise<void> {
  const accept = createHash("sha1").update(`${headers["sec-websocket-key"]}${HANDSHAKE_SUFFIX}`).digest("base64");
  socket.write(
    `HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: ${accept}\r\n\r\n`,
  );
  const passed = Object.entries(headers as Record<string, string>).filter(([name]) => !OF_HANDSHAKE.test(name));
  /** A request can continue only the last response on its own socket. */
  const earlier = new Map<string, Wire[]>();
  let count = 0;
  for await (const text of textsOf(socket)) {
    const { type: _type, previous_response_id: previous, ...body } = JSON.parse(text);
    const start = previous ? earlier.get(previous) : [];
    if (!start) throw new Error(`This socket's last response is not ${previous}`);
    const input = [...start, ...body.input];
    const answer = await fetch(url, {
      method: "POST",
      headers: [...passed, ["x-socket-request", `${++count}`]],
      body: JSON.stringify({ ...body, input }),
    }).then(
      (response) => response.text(),
      () => "",
    );
    earlier.clear();
    for (const [event] of answer.matchAll(/(?<=^data: ).*/gm)) {
      const { type, response } = JSON.parse(event);
      if (type === "response.completed") earlier.set(response.id, [...input, ...response.output]);
      socket.write(frameOf(Buffer.from(event)));
    }
  }
}

function frameOf(payload: Buffer): Buffer {
  const { length } = payload;
  const long = Buffer.alloc(8);
  long.writeUInt32BE(length, 4);
  const size = length < 126 ? [length] : length < 2 ** 16 ? [126, ...long.subarray(6)] : [127, ...long];
  return Buffer.concat([Buffer.of(TEXT, ...size), payload]);
}

async function* textsOf(socket: Duplex): AsyncGenerator<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of socket) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes[0] === CLOSE) return void socket.end(Buffer.of(CLOSE, 0));
    if (bytes.length < 14) continue;
    const short = bytes.readUInt8(1) & 127;
    const [length, start] =
      short < 126 ? [short, 6] : short === 126 ? [bytes.readUInt16BE(2), 8] : [bytes.readUInt32BE(6), 14];
    if (bytes.length < start + length) continue;
    const mask = bytes.subarray(start - 4, start);
    yield `${bytes.subarray(start, start + length).map((byte, at) => byte ^ mask.readUInt8(at % 4))}`;
    bytes = bytes.subarray(start + length);
  }
}

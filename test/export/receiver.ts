import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";

/** The fields of a protobuf message, by number. */
function fieldsOf(bytes: Buffer = Buffer.alloc(0)) {
  const fields = [];
  let at = 0;
  const varint = () => {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      value += (bytes[at] & 127) * scale;
      if (!(bytes[at++] > 127)) return value;
    }
  };
  const take = (length: number) => {
    at += length;
    return bytes.subarray(at - length, at);
  };
  while (at < bytes.length) {
    const tag = varint();
    fields[tag >> 3] ??= [];
    fields[tag >> 3].push((tag & 7) === 0 ? varint() : take({ 1: 8, 5: 4 }[tag & 7] ?? varint()));
  }
  return fields;
}

function anyValue(bytes: Buffer) {
  const [, text, flag, whole, , list] = fieldsOf(bytes);
  if (list) return fieldsOf(list[0])[1].map(anyValue);
  return flag ? flag[0] === 1 : (text?.[0].toString() ?? whole[0]);
}

function attributesOf(pairs: Buffer[] = []) {
  return Object.fromEntries(
    pairs.map((pair) => fieldsOf(pair)).map(([, key, value]) => [String(key), anyValue(value[0])]),
  );
}

function spansIn(request: Buffer) {
  const [, resource, scopes] = fieldsOf(fieldsOf(request)[1][0]);
  return fieldsOf(scopes[0])[2].map((bytes) => {
    const span = fieldsOf(bytes);
    const [, , message, code] = fieldsOf(span[15]?.[0]);
    const [start, end] = [span[7], span[8]].map(([time]) => Number(time.readBigUInt64LE() / 1_000_000n));
    return {
      service: attributesOf(fieldsOf(resource[0])[1])["service.name"],
      trace: span[1][0].toString("hex"),
      id: span[2][0].toString("hex"),
      parent: span[4]?.[0].toString("hex"),
      name: String(span[5]),
      start,
      end,
      attributes: attributesOf(span[9]),
      events: (span[11] ?? []).map((event) => String(fieldsOf(event)[2])),
      error: code?.[0] === 2 ? String(message) : undefined,
    };
  });
}

/** An ExportTraceServiceResponse with `partial_success`. The message must be short. */
export function partialSuccess(rejected: number, message: string) {
  const inner = Buffer.concat([Buffer.from([0x08, rejected, 0x12, message.length]), Buffer.from(message)]);
  return Buffer.concat([Buffer.from([0x0a, inner.length]), inner]);
}

/** An OTLP/HTTP receiver on a loopback port. */
export async function startReceiver(answer = (response: ServerResponse, _nth: number): unknown => response.end()) {
  const requests = [];
  const server = createServer(async (request, response) => {
    answer(response, requests.push({ path: request.url, headers: request.headers, body: await buffer(request) }));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    spans: () => requests.flatMap(({ body }) => spansIn(body)),
    close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  };
}

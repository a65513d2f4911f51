import { withCommas } from "@haia-trace/kit/text";
import type { Exchange } from "./access.js";
import { Refusal } from "./refusal.js";

const SMALL_BODY_BYTES = 16 * 1024;

/** `admit` hears of each part as it arrives, and throws to refuse the request. What follows a refusal is not kept. */
export function readBody({ env }: Exchange, mostBytes: number, admit?: (bytes: number) => void): Promise<Buffer> {
  const { incoming } = env;
  const tooLarge = (): Refusal => new Refusal(413, `the body is over the limit of ${withCommas(mostBytes)} bytes`);
  const cutShort = (): Refusal => new Refusal(400, "the body was cut short");

  return new Promise((resolve, reject) => {
    if (Number(incoming.headers["content-length"]) > mostBytes) throw tooLarge();
    if ((incoming.headers["content-encoding"] ?? "identity") !== "identity") {
      throw new Refusal(415, "the body must not be compressed");
    }
    if (incoming.destroyed) throw cutShort();

    const parts: Buffer[] = [];
    let length = 0;
    function take(part: Buffer): void {
      try {
        length += part.length;
        if (length > mostBytes) throw tooLarge();
        admit?.(part.length);
        parts.push(part);
      } catch (error) {
        incoming.off("data", take);
        parts.length = 0;
        reject(error);
      }
    }
    incoming.on("data", take);
    incoming.on("end", () => resolve(Buffer.concat(parts.splice(0))));
    incoming.on("close", () => incoming.readableEnded || reject(cutShort()));
  });
}

export async function readSmallBody(exchange: Exchange): Promise<string> {
  return (await readBody(exchange, SMALL_BODY_BYTES)).toString();
}

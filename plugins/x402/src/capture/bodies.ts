import { concatBytes } from "@noble/hashes/utils";
import { LARGEST_HASHED_BYTES, requestHash } from "../wire/request-hash.js";
import { type Loose, parseObject } from "../wire/values.js";

export const LARGEST_REFUSAL_BYTES: number = 64 * 1024;
const STREAM_CLOSED = Symbol.for("nodejs.webstream.isClosedPromise");

/** Told once that a body has ended, with the error if it was cut. */
export type BodyEnd = (cut?: { error: unknown }) => void;

/** Some Node versions cancel a body when its clone is collected. */
const clones = new WeakMap<object, object[]>();

export function keptClone<Message extends Request | Response>(message: Message): Message {
  const clone = message.clone() as Message;
  clones.set(message, [...(clones.get(message) ?? []), clone]);
  return clone;
}

/** A copy of a body's first bytes. It has nothing to give once the body has passed the limit. */
export class BodyCopy {
  readonly #chunks: Uint8Array[] = [];
  #room: number;

  constructor(limit: number) {
    this.#room = limit;
  }

  /** Says whether the body still fits. What is not a chunk, such as `end`'s callback, is passed over. */
  add(chunk: unknown): boolean {
    if (this.#room < 0) return false;
    const bytes = typeof chunk === "string" ? new TextEncoder().encode(chunk) : chunk;
    if (!(bytes instanceof Uint8Array)) return true;
    this.#room -= bytes.length;
    // Copied, because a writer may use its buffer again.
    if (this.#room >= 0) this.#chunks.push(new Uint8Array(bytes));
    else this.#chunks.length = 0;
    return this.#room >= 0;
  }

  bytes(): Uint8Array | undefined {
    return this.#room < 0 ? undefined : concatBytes(...this.#chunks);
  }
}

export function objectIn(bytes: Uint8Array | undefined): Loose | undefined {
  return bytes && parseObject(new TextDecoder().decode(bytes));
}

/** Undefined for a body that is too large or fails. Whoever reads the original meets the same fault. */
async function readUpTo(limit: number, body: ReadableStream<Uint8Array> | null): Promise<Uint8Array | undefined> {
  const [copy, reader] = [new BodyCopy(limit), body?.getReader()];
  try {
    for (let next = await reader?.read(); next && !next.done; next = await reader?.read()) {
      if (copy.add(next.value)) continue;
      // Not awaited: cancelling one copy of a body settles only when the other has ended too.
      reader?.cancel().catch(() => {});
      break;
    }
    return copy.bytes();
  } catch {
    return undefined;
  }
}

/** The JSON in a 402's body, read from a copy. */
export async function refusalIn(response: Response): Promise<Loose | undefined> {
  try {
    return objectIn(await readUpTo(LARGEST_REFUSAL_BYTES, keptClone(response).body));
  } catch {
    return undefined;
  }
}

/** A request's `requestHash`. Undefined if its body is a stream, which is never read. The request stays usable. */
export async function hashOfRequest(request: Request): Promise<string | undefined> {
  const { method, url, headers } = request;
  if (!request.body) return requestHash(method, url);
  let clone: Request | undefined;
  try {
    clone = keptClone(request);
    // Every Request shows its body as a stream. Only one that really is a stream is refused in this mode.
    const copy = new Request(clone, { method: "POST", mode: "no-cors", signal: null });
    clones.get(request)?.push(copy);
    const bytes = await readUpTo(LARGEST_HASHED_BYTES, copy.body);
    return bytes && requestHash(method, url, bytes, headers.get("content-type") ?? "");
  } catch {
    clone?.body?.cancel().catch(() => {});
    return undefined;
  }
}

/** Whether `onStreamEnd` can work. Elsewhere, even asking for a response's stream may change how it is sent. */
export function canWatchStreams(): boolean {
  const versions = globalThis.process?.versions;
  return Boolean(versions?.node) && !versions.bun && !versions.deno && !isWorkers();
}

export function isWorkers(): boolean {
  return (globalThis as { navigator?: { userAgent?: string } }).navigator?.userAgent === "Cloudflare-Workers";
}

/**
 * Node can watch a web stream end without reading, locking or replacing it, so the caller keeps the very response that
 * was made. Other runtimes have no such means, and there delivery goes unseen.
 */
export function onStreamEnd(body: unknown, tell: BodyEnd): void {
  // `finished` waits on this promise too, but calls back a tick after the reader, which may have ended the process.
  const closed = (body as Record<symbol, { promise?: Promise<void> } | undefined>)[STREAM_CLOSED]?.promise;
  if (closed) {
    closed.then(
      () => tell(),
      (error) => tell({ error }),
    );
  } else if (canWatchStreams()) {
    const { finished } = globalThis.process.getBuiltinModule("stream");
    finished(body as NodeJS.ReadableStream, (error) => tell(error ? { error } : undefined));
  }
}

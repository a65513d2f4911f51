// SHA-256 (FIPS 180-4). An id is needed at once and on any runtime: Web Crypto is asynchronous, and a weaker hash would
// let a buyer forge a payment that lands on someone else's receipt.

// biome-ignore format: a table
const PRIMES = [
  2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71, 73, 79, 83, 89, 97, 101, 103, 107, 109,
  113, 127, 131, 137, 139, 149, 151, 157, 163, 167, 173, 179, 181, 191, 193, 197, 199, 211, 223, 227, 229, 233, 239,
  241, 251, 257, 263, 269, 271, 277, 281, 283, 293, 307, 311,
];
const fractionBits = (root: number): number => (root % 1) * 2 ** 32;
const ROUND_CONSTANTS = Int32Array.from(PRIMES, (prime) => fractionBits(Math.cbrt(prime)));
const INITIAL_STATE = PRIMES.slice(0, 8).map((prime) => fractionBits(Math.sqrt(prime)) | 0) as State;
const BYTE_HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"));

type State = [number, number, number, number, number, number, number, number];

const BLOCK_BYTES = 64;
const PADDING_ROOM = 2 * BLOCK_BYTES;
const encoder = new TextEncoder();
// Allocating a typed array costs more than hashing a short text.
const schedule = new Int32Array(64);
const scratch = new Uint8Array(1024);

/** The first 128 bits of the text's SHA-256, in hex. */
export function digest(text: string): string {
  const room = text.length * 3 + PADDING_ROOM;
  const bytes = room <= scratch.length ? scratch.fill(0) : new Uint8Array(room);
  const { written } = encoder.encodeInto(text, bytes);
  const end = Math.ceil((written + 9) / BLOCK_BYTES) * BLOCK_BYTES;
  const message = new DataView(bytes.buffer);
  message.setUint8(written, 0x80);
  message.setUint32(end - 4, written * 8);

  let state = INITIAL_STATE;
  for (let offset = 0; offset < end; offset += BLOCK_BYTES) state = compress(state, message, offset);
  const hex: unknown[] = [];
  for (const word of state.slice(0, 4)) {
    for (let shift = 24; shift >= 0; shift -= 8) hex.push(BYTE_HEX[(word >>> shift) & 0xff]);
  }
  return hex.join("");
}

function rotate(word: number, bits: number): number {
  return (word >>> bits) | (word << (32 - bits));
}

function scheduled(round: number): number {
  const early = schedule[round - 15] as number;
  const late = schedule[round - 2] as number;
  const mixed =
    (rotate(early, 7) ^ rotate(early, 18) ^ (early >>> 3)) + (rotate(late, 17) ^ rotate(late, 19) ^ (late >>> 10));
  return (mixed + (schedule[round - 16] as number) + (schedule[round - 7] as number)) | 0;
}

function compress(state: State, message: DataView, offset: number): State {
  let [a, b, c, d, e, f, g, h] = state;
  for (let round = 0; round < 64; round++) {
    const word = round < 16 ? message.getInt32(offset + round * 4) : scheduled(round);
    schedule[round] = word;
    const choice = (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g));
    const majority = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    const carried = (h + choice + (ROUND_CONSTANTS[round] as number) + word) | 0;
    h = g;
    g = f;
    f = e;
    e = (d + carried) | 0;
    d = c;
    c = b;
    b = a;
    a = (carried + majority) | 0;
  }
  return [a, b, c, d, e, f, g, h].map((word, index) => (word + (state[index] as number)) | 0) as State;
}

import { createHash, createPublicKey, generateKeyPairSync } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect } from "chai";
import fc from "fast-check";
import { parseDocument } from "../../core/dist/internal.js";
import { canonicalJson } from "../../dist/bundle/canonical.js";
import { sealEnvelope } from "../../dist/bundle/envelope.js";
import { BadBundle } from "../../dist/bundle/errors.js";
import { verifyBundle } from "../../dist/bundle/verify.js";
import { HUGE } from "../export/shop.js";
import { SEED } from "../support/arbitraries.js";
import { FIXTURE, FIXTURE_KEY, fixture, statementOf, withStatement } from "./bundles.js";

const key = createPublicKey(readFileSync(FIXTURE_KEY));
const statement = statementOf(fixture());
const verify = (envelope, trusted?) => verifyBundle(Buffer.from(JSON.stringify(envelope)), trusted);

/** The fixture after a change, unsigned. A careful forger also brings the receipts' digests up to date. */
function forged(change, isCareful = true) {
  const { value, print } = parseDocument(statement);
  change(value.predicate, value);
  for (const [position, { receipt }] of isCareful ? value.predicate.receipts.entries() : []) {
    value.subject[position].digest.sha256 = createHash("sha256")
      .update(canonicalJson(print(receipt)))
      .digest("hex");
  }
  return withStatement(print(value));
}

describe("canonical JSON", () => {
  it("sorts keys by code unit and prints strings and numbers as RFC 8785 does", () => {
    const text =
      '{ "b": [1.0, 1e2, -0], "9": "\\u00e9\\/", "10": null, "__proto__": {"\\ud83d\\ude00": 1, "\\ufb33": 2} }';
    expect(canonicalJson(text)).to.equal('{"10":null,"9":"é/","__proto__":{"😀":1,"\ufb33":2},"b":[1,100,0]}');
  });

  it("keeps a number that a double would round", () => {
    expect(canonicalJson(`{"b":${HUGE},"a":0.10000000000000000001}`)).to.equal(
      `{"a":0.10000000000000000001,"b":${HUGE}}`,
    );
  });
});

describe("the bundle reader", () => {
  it("accepts what DSSE allows: either base64, unknown fields and other signatures", () => {
    const { payloadType, payload, signatures } = fixture();
    const urlSafe = (text: string) => Buffer.from(text, "base64").toString("base64url");
    const others = [{ sig: "AAAA", extra: 1 }, { sig: urlSafe(signatures[0].sig) }];
    const envelope = { payloadType, payload: urlSafe(payload), signatures: others, extra: 1 };
    expect(verify(envelope, key).signature.state).to.equal("trusted");
    expect(verify(envelope).signature.state).to.equal("untrusted");
    expect(verify(forged(() => {})).signature.state).to.equal("unsigned");
  });

  const first = (predicate) => predicate.receipts[0].receipt;
  const forgeries = {
    "differs in completeness": forged((p) => Object.assign(first(p), { completeness: "full" })),
    "differs in money": forged((p) => Object.assign(first(p).money, { verified: true })),
    "differs in note": forged((p) => Object.assign(first(p), { note: "approved" })),
    "differs in stages": forged((p) => first(p).events.pop()),
    "differs in events": forged((p) => first(p).events.reverse()),
    "two events with one id": forged((p) => first(p).events.push(first(p).events.at(-1))),
    "not those of one operation": forged((p) => Object.assign(first(p).events[1], { context_id: "other" })),
    "has an invalid event": forged((p) => Object.assign(first(p).events[0], { occurred_at: "today" })),
    "is not in the bundle": forged((p) => Object.assign(p.receipts[0], { template: 9 })),
    "digest of receipts/0": forged((p) => Object.assign(first(p).events[0], { adapter: "other" }), false),
    "digest of templates": forged((p) => Object.assign(p.templates[0], { description: "approved" })),
    "digest of origin": forged((p) => Object.assign(p.origin, { lines_left_out: 0, run: "other" })),
    "added or taken out": forged((p) => p.receipts.pop()),
    "must not be empty": forged((p) => p.receipts.splice(0)),
    "predicate.templates[0]: unknown key": forged((p) => Object.assign(p.templates[0], { exception: [] })),
    "not about haia-trace receipts": forged((_, whole) => Object.assign(whole, { predicateType: "urn:other" })),
    "differs in violations": withStatement(statement.replace(`:${HUGE},`, `:${HUGE.replace(/0$/, "1")},`)),
    "has a key twice": withStatement(statement.replace('"receipt":{', '"receipt":{"completeness":"full",')),
    "nested deeper": withStatement("[".repeat(100_000) + "]".repeat(100_000)),
    "payload is not base64": { ...fixture(), payload: `${fixture().payload} ` },
    "payloadType is not": { ...fixture(), payloadType: "application/json" },
    "limit of 16 signatures": { ...fixture(), signatures: Array(17).fill(fixture().signatures[0]) },
    "changed after it was signed": withStatement(`${statement} `, fixture()),
  };
  for (const [message, envelope] of Object.entries(forgeries)) {
    it(`refuses a bundle with "${message}"`, () => expect(() => verify(envelope)).to.throw(BadBundle, message));
  }

  it("never trusts the key that a bundle names", () => {
    const resigned = JSON.parse(sealEnvelope(statement, generateKeyPairSync("ed25519").privateKey));
    expect(verify(resigned).signature.state).to.equal("untrusted");
    expect(() => verify(resigned, key)).to.throw(BadBundle, "no signature made with the given key");
    resigned.signatures[0].keyid = fixture().signatures[0].keyid;
    expect(() => verify(resigned, key)).to.throw(BadBundle);
    expect(() => verify(withStatement(statement), key)).to.throw(BadBundle, "not signed");
  });

  describe("under fuzzing", () => {
    const options = { ...SEED, numRuns: 1500 };
    const original = verify(fixture(), key);
    const refusedOrSame = (read) => {
      let result: typeof original;
      try {
        result = read();
      } catch (error) {
        if (error instanceof BadBundle || /from a newer haia-trace/.test(error.message)) return;
        throw error;
      }
      expect({ ...result, signature: original.signature }).to.eql(original);
    };
    const spliced = (bytes: Buffer) =>
      fc
        .tuple(
          fc.noBias(fc.nat(bytes.length)),
          fc.nat(2),
          fc.oneof(fc.uint8Array({ maxLength: 2 }), fc.string({ maxLength: 2 })),
        )
        .map(([at, cut, added]) =>
          Buffer.concat([bytes.subarray(0, at), Buffer.from(added), bytes.subarray(at + cut)]),
        );

    it("refuses changed bytes of a signed file, or reads the same receipts", () => {
      fc.assert(
        fc.property(spliced(readFileSync(FIXTURE)), (bytes) => refusedOrSame(() => verifyBundle(bytes, key))),
        options,
      );
    });

    it("does the same for changed bytes of an unsigned statement", () => {
      fc.assert(
        fc.property(spliced(Buffer.from(statement)), (bytes) => refusedOrSame(() => verify(withStatement(bytes)))),
        options,
      );
    });

    it("does the same for any value put anywhere in the statement", () => {
      const placesIn = (holder) =>
        Object.entries(holder).flatMap(([name, value]) => [
          [holder, name],
          ...(value && typeof value === "object" ? placesIn(value) : []),
        ]);
      const property = fc.property(
        fc.noBias(fc.nat()),
        fc.option(fc.jsonValue({ maxDepth: 2 }), { nil: undefined }),
        (choice, value) => {
          const envelope = forged((_, whole) => {
            const places = placesIn(whole);
            const [holder, name] = places[choice % places.length];
            holder[name] = value;
          }, false);
          refusedOrSame(() => verify(envelope));
        },
      );
      fc.assert(property, options);
    });
  });
});

import { generateKeyPairSync, randomUUID } from "node:crypto";
import { expect } from "chai";
import fc from "fast-check";
import { createCircleKeyResolver, createVerifier } from "haia-trace/circle";
import { circle, circleVerifier, KEY_ID } from "../deliveries.js";
import { API_KEY, serve, serveKeys, stopServers } from "../servers.js";

const signatureOf = (body: string) => circle.headersFor(body)["x-circle-signature"];
const signature = signatureOf("body");

describe("createVerifier", () => {
  const realNow = Date.now;
  afterEach(() => {
    Date.now = realNow;
  });

  it("verifies signatures of every DER length", async () => {
    const verifier = circleVerifier();
    const byLength = new Map<number, string>();
    // About one signature in 500 has a scalar short enough to bring it under 70 bytes.
    while (byLength.size < 4) {
      const made = signatureOf("body");
      byLength.set(Buffer.from(made, "base64").length, made);
    }
    for (const made of byLength.values()) expect(await verifier.verify("body", made, KEY_ID)).to.equal(true);
  });

  it("answers false for a damaged signature", async () => {
    const verifier = circleVerifier();
    const der = Buffer.from(signature, "base64");
    const damaged = fc.oneof(
      fc.string(),
      fc.nat(der.length - 1).map((end) => der.toString("base64", 0, end)),
      fc
        .tuple(fc.nat(der.length - 1), fc.integer({ min: 1, max: 255 }))
        .map(([at, flip]) => Buffer.from(der.with(at, der[at] ^ flip)).toString("base64")),
    );
    await fc.assert(
      fc.asyncProperty(damaged, async (text) => !(await verifier.verify("body", text, KEY_ID))),
      { seed: 1, numRuns: 400 },
    );
  });

  function counting(resolve) {
    const asked: string[] = [];
    const verifier = createVerifier({ resolveKey: async (keyId) => resolve(keyId, asked.push(keyId)) });
    return {
      asked,
      verify: (keyId: string) => verifier.verify("body", signature, keyId).catch(({ message }) => message),
    };
  }

  it("looks a key up once, and an unknown id once, however many deliveries name them", async () => {
    const { asked, verify } = counting((keyId) => (keyId === KEY_ID ? circle.spki : null));
    for (let round = 0; round < 20; round++) {
      expect(await Promise.all([KEY_ID, KEY_ID, "other"].map(verify))).to.eql([true, true, false]);
    }
    expect(asked).to.eql([KEY_ID, "other"]);
  });

  it("rations lookups of unknown ids, without touching known keys, and resumes later", async () => {
    let now = realNow();
    Date.now = () => now;
    const { asked, verify } = counting((keyId) => (keyId.startsWith("real") ? circle.spki : null));
    await verify("real-1");
    const answers = await Promise.all(Array.from({ length: 1000 }, () => verify(randomUUID())));
    expect(asked).to.have.length(11);
    expect(answers.at(-1)).to.include("too many key lookups");
    expect(await verify("real-1")).to.equal(true);
    now += 10_000;
    expect(await verify("real-2")).to.equal(true);
  });

  it("tries again after a failed lookup, within the same ration", async () => {
    Date.now = () => 0;
    const flaky = counting((_, calls) => (calls === 1 ? Promise.reject(new Error("down")) : circle.spki));
    expect([await flaky.verify(KEY_ID), await flaky.verify(KEY_ID)]).to.eql(["down", true]);
    const down = counting(() => Promise.reject(new Error("down")));
    for (let round = 0; round < 50; round++) await down.verify(KEY_ID);
    expect(down.asked).to.have.length(10);
  });

  it("holds a bounded number of keys", async () => {
    const { asked, verify } = counting(() => circle.spki);
    for (let id = 0; id < 100; id++) expect(await verify(`${id}`)).to.equal(true);
    await Promise.all(["99", "0"].map(verify));
    expect(asked.slice(100)).to.eql(["0"]);
  });

  it("rejects when the resolver gives a key of another kind", async () => {
    const key = generateKeyPairSync("ed25519").publicKey.export({ type: "spki", format: "der" }).toString("base64");
    expect(await counting(() => key).verify(KEY_ID)).to.include("not an ECDSA P-256 public key");
  });
});

describe("createCircleKeyResolver", () => {
  afterEach(stopServers);
  const failureOf = (options) => createCircleKeyResolver({ apiKey: API_KEY, ...options })(KEY_ID).catch(String);

  it("fetches a key, from the wallets' path or CPN's", async () => {
    const { url, requests } = await serveKeys();
    expect(await createCircleKeyResolver({ apiKey: `${API_KEY}\r\n`, baseUrl: `${url}/` })(KEY_ID)).to.equal(
      circle.spki,
    );
    expect(await createCircleKeyResolver({ apiKey: API_KEY, baseUrl: url, cpn: true })(KEY_ID)).to.equal(circle.spki);
    expect(requests).to.eql([`/v2/notifications/publicKey/${KEY_ID}`, `/v2/cpn/notifications/publicKey/${KEY_ID}`]);
  });

  it("gives null for an unknown id, and sends nothing for one that is not a UUID", async () => {
    const { url, requests } = await serveKeys();
    const resolveKey = createCircleKeyResolver({ apiKey: API_KEY, baseUrl: url });
    for (const keyId of [randomUUID(), "../wallets", `${KEY_ID}?a`, `${KEY_ID}\n`])
      expect(await resolveKey(keyId)).to.equal(null);
    expect(requests).to.have.length(1);
  });

  it("throws when it cannot tell, and never shows the API key", async () => {
    const { url, requests } = await serveKeys();
    const redirecting = await serve((request, response) =>
      response.writeHead(302, { location: url + request.url }).end(),
    );
    expect(await failureOf({ baseUrl: redirecting })).to.include("answered 302");
    expect(requests).to.eql([]);
    expect(await failureOf({ baseUrl: url, apiKey: "wrong-secret" }))
      .to.include("check the API key")
      .and.not.include("secret");
    expect(await failureOf({ baseUrl: await serve((_, response) => response.end("<html>")) })).to.include(
      "with no key",
    );
    expect(await failureOf({ baseUrl: await serve(() => {}), timeoutMs: 50 })).to.include("cannot reach");
  });

  it("refuses a malformed API key, and an address that would expose it", () => {
    for (const apiKey of [undefined, "", "sec\nret"]) {
      expect(() => createCircleKeyResolver({ apiKey, baseUrl: "http://127.0.0.1" })).to.throw(
        /^the Circle API key is missing/,
      );
    }
    for (const baseUrl of ["http://circle.invalid", "nowhere"])
      expect(() => createCircleKeyResolver({ apiKey: API_KEY, baseUrl })).to.throw("https");
  });
});

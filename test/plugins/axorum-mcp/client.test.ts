import { createHash } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { expect } from "chai";
import { createLedgerClient, mintTransactionId } from "haia-trace/axorum";
import {
  amended,
  answering,
  CASH,
  COMPUTE,
  closedAfterEach,
  commitThenDrop,
  type Exchange,
  failureOf,
  idFromName,
  type Ledger,
  passOn,
  payment,
  REAL_AGENT,
  receiptsOf,
  recordingClient,
  startLedger,
} from "./support.js";

const PERMIT_ALL = { action: "post", effect: "permit" } as const;

describe("the Axorum client", () => {
  const closing = closedAfterEach();
  let ledger: Ledger;
  beforeEach(async () => {
    ledger = await closing(startLedger());
  });

  describe("the transaction id", () => {
    it("is a UUIDv7 of the present time", () => {
      const before = Date.now();
      const digits = [...mintTransactionId().slice(4)].map((digit) =>
        "0123456789abcdefghjkmnpqrstvwxyz".indexOf(digit),
      );
      const hex = digits
        .reduce((value, digit) => value * 32n + BigInt(digit), 0n)
        .toString(16)
        .padStart(32, "0");
      expect(hex).to.match(/^.{12}7...[89ab].{15}$/);
      expect(Number.parseInt(hex.slice(0, 12), 16)).to.be.within(before, Date.now());
    });

    it("is recorded before the first request, and survives a failure", async () => {
      const { client, events } = recordingClient(ledger.config);
      let recorded: unknown;
      ledger.readFaults.push((exchange) => {
        recorded = events.map(({ context_id }) => context_id);
        return passOn(exchange);
      });
      ledger.faults.push(commitThenDrop);
      const { transaction, outcome } = await client.submitIntent(payment());
      expect([outcome, recorded]).to.eql(["unknown", [transaction]]);
    });

    it("posts once when two attempts race", async () => {
      const client = createLedgerClient(ledger.config);
      const intent = payment("100", { transaction: mintTransactionId() });
      const results = await Promise.all([client.submitIntent(intent), client.submitIntent(intent)]);
      expect(results.map(({ replayed }) => replayed).sort()).to.eql([false, true]);
      expect(ledger.spent()).to.equal(100n);
    });
  });

  describe("re-pinning", () => {
    it("keeps the id, `fulfills` and `rail`", async () => {
      const client = createLedgerClient(ledger.config);
      const [duty] = (await client.submitIntent(payment("5", { action: "advance" }))).obligations_pending;
      ledger.sandbox.ledger.activate([{ action: "repay", effect: "permit" }]);
      const result = await client.submitIntent(payment("5", { action: "repay", fulfills: [duty.id], rail: "ach" }));
      const [stale, fresh] = ledger.posts.slice(1).map((body) => JSON.parse(body));
      expect(result.verdict).to.equal("ObligatedFulfilled");
      expect(fresh).to.deep.include({ fulfills: [duty.id], rail: "ach", policy: ledger.sandbox.ledger.policy });
      expect({ ...stale, policy: fresh.policy }).to.eql(fresh);
    });

    it("stops after three pins, and says which policy is in force", async () => {
      const move = (up_to: number) => (exchange: Exchange) => {
        ledger.sandbox.ledger.activate([{ ...PERMIT_ALL, currency: "USD", up_to }]);
        return passOn(exchange);
      };
      ledger.faults.push(...[1001, 1002, 1003, 1004].map(move));
      const result = await createLedgerClient(ledger.config).submitIntent(payment());
      expect(result).to.include({ outcome: "rejected", code: "stale_policy", active: ledger.sandbox.ledger.policy });
      expect([ledger.posts.length, ledger.spent()]).to.eql([3, 0n]);
    });

    it("sends nothing while no policy is in force", async () => {
      ledger.sandbox.ledger.activate([]);
      const result = await createLedgerClient(ledger.config).submitIntent(payment());
      expect(result).to.include({ outcome: "not_sent", code: "no_active_policy", posted: false });
      expect(ledger.posts).to.eql([]);
    });
  });

  describe("answers and arguments", () => {
    it("keeps 128 bits exact, as bare numbers on the wire and text in results", async () => {
      const largest = String(2n ** 127n - 1n);
      ledger.sandbox.ledger.activate([PERMIT_ALL]);
      const { client, receipt } = recordingClient(ledger.config);
      await client.submitIntent(
        payment(largest, { bindings: { count: { Int: "9223372036854775807" }, few: { Int: 3 } } }),
      );
      expect(ledger.posts[0])
        .to.include(`"minor":${largest},`)
        .and.include('{"Int":9223372036854775807}')
        .and.include('{"Int":3}');
      expect((await client.balance(CASH)).balance).to.equal(String(1_000_000n - BigInt(largest)));
      expect(receipt().money.amount).to.equal(largest);
    });

    it("passes on new fields, and keeps a signed receipt whole and unverified", async () => {
      const signed = { version: "axorum.evidence.v0", payload: "e30=", signature: "ab".repeat(64) };
      ledger.faults.push(amended({ receipt: signed, sequence: 7 }));
      const { client, events } = recordingClient(ledger.config);
      expect(await client.submitIntent(payment())).to.deep.include({
        receipt: signed,
        receipt_verified: false,
        sequence: "7",
      });
      expect(events.at(-1).payload).to.deep.include({ receipt: signed, verified: false });
    });

    it("checks ids before they become paths", async () => {
      const client = createLedgerClient(ledger.config);
      for (const read of [client.balance, client.usage, client.transaction]) {
        expect((await failureOf(read(".."))).code).to.equal("invalid_arguments");
      }
    });

    it("takes `200 {}` for no answer on every read", async () => {
      const client = createLedgerClient(ledger.config);
      const id = mintTransactionId();
      for (const read of [
        client.activePolicy,
        client.obligations,
        () => client.balance(CASH),
        () => client.usage(COMPUTE),
        () => client.transaction(id),
      ]) {
        ledger.readFaults.push(({ reply }) => reply(200, {}));
        expect((await failureOf(read())).code).to.equal("decode");
      }
    });

    it("does not double /api/v1", async () => {
      const client = createLedgerClient({ ...ledger.config, baseUrl: `${ledger.config.baseUrl}/api/v1/` });
      expect(await client.activePolicy()).to.equal(ledger.sandbox.ledger.policy);
    });

    it("hides a token that the other side echoes", async () => {
      const { client, events } = recordingClient(ledger.config);
      const token = ledger.config.attestation;
      const body = token.split(".")[2];
      ledger.faults.push(
        ({ reply }) => reply(502, `bad request: ${token}`),
        ({ reply }) => reply(200, token),
        answering(403, "attestation", { message: `cannot verify ${body}`, [token]: [{ token }] }),
        amended({ reason: token, receipt: { token } }),
      );
      const results = [];
      while (ledger.faults.length > 0) results.push(await client.submitIntent(payment("1", { new: true })));
      ledger.readFaults.push(({ reply, request }) => reply(500, request.headers));
      const error = await failureOf(client.obligations());
      const everything = JSON.stringify([results, events, error, error.stack, error.cause]);
      expect(everything).to.include("[attestation]").and.not.include(body.slice(0, 20));
    });
  });

  describe("recording", () => {
    it("keeps the justification's hash and not its text", async () => {
      const { client, events } = recordingClient(ledger.config);
      await client.submitIntent(payment("1", { bindings: { note: { Text: "paper mill" } } }));
      const hash = createHash("sha256").update(payment().justification).digest("hex");
      expect(JSON.stringify(events)).to.include(hash).and.not.include("paper mill");
    });

    it("never fails a submission", async () => {
      const faults: string[] = [];
      const broken = () => expect.fail("disk full");
      const options = {
        writer: { write: broken, close() {} },
        history: broken,
        onError: ({ message }: Error) => faults.push(message),
      };
      const client = createLedgerClient({ ...ledger.config, ...options });
      const result = await client.submitIntent(payment("1", { transaction: mintTransactionId() }));
      expect(result).to.include({ outcome: "posted", recorded: false });
      const lostId = `${result.transaction} could not be recorded. Keep this id: only a retry under it cannot pay twice`;
      expect(faults).to.eql(["disk full", "disk full", lostId, "disk full"]);
    });

    for (const [disk, flush, expected] of [
      ["is slow", () => setTimeout(100), ["synced"]],
      ["hangs", () => new Promise(() => {}), ["warned"]],
      ["fails", () => expect.fail("EIO"), ["warned"]],
    ] as const) {
      it(`waits for the id to be synced before the request leaves, and posts though the disk ${disk}`, async () => {
        const steps: string[] = [];
        const writer = {
          write: ({ event_type }) => steps.push(event_type) > 0,
          flush: () => flush().then(() => void steps.push("synced")),
          close() {},
        };
        ledger.faults.push((exchange) => steps.push("POST") && passOn(exchange));
        const onError = () => steps.push("warned");
        await createLedgerClient({ ...ledger.config, timeoutMs: 2000, writer, onError }).submitIntent(payment());
        expect(steps).to.eql(["axorum.intent.submitted", ...expected, "POST", "axorum.intent.posted"]);
      });
    }

    it("sets a real ledger's receipts apart from a sandbox's", async () => {
      const practice = recordingClient(ledger.config);
      const { transaction } = await practice.client.submitIntent(payment());
      const real = recordingClient({ ...ledger.config, agentUri: REAL_AGENT, history: () => practice.events });
      expect(real.client.recentIntents()).to.eql([]);
      ledger.faults.push(({ reply }) =>
        reply(200, { transaction, posted: true, verdict: "Permitted", policy: idFromName("pol", "x") }),
      );
      expect(await real.client.submitIntent(payment("100", { transaction }))).to.include({ sandbox: false });

      const facts = { state: "paid", payment_id: transaction, asset: "USD", payer: CASH };
      expect(practice.receipt().money).to.include({ ...facts, network: "axorum-sandbox", verified: false });
      expect(real.receipt().money).to.include({ ...facts, network: "axorum", verified: true });
      expect(receiptsOf([...practice.events, ...real.events])[0].money.state).to.equal("unknown");
    });
  });
});

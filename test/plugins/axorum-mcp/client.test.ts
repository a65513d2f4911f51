import { createHash } from "node:crypto";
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
  idFromName,
  type Ledger,
  passOn,
  payment,
  REAL_AGENT,
  receiptsOf,
  recordingClient,
  startLedger,
  stoppedUrl,
  usd,
} from "./support.js";

const failureOf = (call: Promise<unknown>) =>
  call.then(
    () => expect.fail("it succeeded"),
    (error) => error,
  );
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

  describe("an unclear ending after the POST has left", () => {
    const afterCommit = (end: (exchange: Exchange, body: string) => unknown) => async (exchange: Exchange) =>
      end(exchange, (await exchange.forward()).body);
    const cutAfter = (bytes: number) =>
      afterCommit(({ request }, body) => {
        request.socket.end(`HTTP/1.1 200 OK\r\nContent-Length: ${body.length}\r\n\r\n${body}`.slice(0, bytes));
      });
    const endings = {
      "a drop before the ledger saw it": ({ drop }: Exchange) => drop(),
      "a drop after the commit": commitThenDrop,
      "a reset after the commit": afterCommit(({ request }) => request.socket.resetAndDestroy()),
      "a cut in the status line": cutAfter(8),
      "a cut in the headers": cutAfter(25),
      "a cut after the headers": cutAfter(40),
      "a cut in the body": cutAfter(200),
      "a proxy's 504": afterCommit(({ reply }) => reply(504, "<h1>Gateway Timeout</h1>")),
      "a proxy's 408 in JSON": afterCommit(answering(408, "timeout")),
      "a 500 with a known code": afterCommit(answering(500, "gateway_error")),
      "a 409 with a new code": afterCommit(answering(409, "commit_in_progress")),
      "an unconfirmed commit": afterCommit(answering(503, "commit_unavailable", { reason: "view change" })),
      "an unreadable 200": afterCommit(({ reply }) => reply(200, "OK")),
      "200 {}": afterCommit(({ reply }) => reply(200, {})),
      "200 null": afterCommit(({ reply }) => reply(200, "null")),
      "a verdict that contradicts `posted`": amended({ posted: false }),
      "another transaction's refusal": amended({
        transaction: mintTransactionId(),
        posted: false,
        verdict: "ForbiddenRejected",
      }),
    };
    for (const [name, fault] of Object.entries(endings)) {
      it(`is unknown, and a retry posts exactly once: ${name}`, async () => {
        const { client, receipt } = recordingClient(ledger.config);
        ledger.faults.push(fault);
        const lost = await client.submitIntent(payment());
        expect(lost).to.include({ outcome: "unknown", posted: null });
        expect(receipt()).to.nested.include({ "money.state": "unknown", completeness: "partial" });

        const retried = await client.submitIntent(payment("100", { transaction: lost.transaction }));
        expect([retried.outcome, ledger.spent()]).to.eql(["posted", 100n]);
        expect(receipt()).to.nested.include({ "money.state": "paid", "money.amount": "100", completeness: "full" });
      });
    }

    it("includes the deadline of the whole call, however long a request may take", async () => {
      const client = createLedgerClient({ ...ledger.config, timeoutMs: 3_600_000, deadlineMs: 1500 });
      await client.activePolicy();
      ledger.faults.push(() => {});
      expect(await client.submitIntent(payment())).to.include({ outcome: "unknown", code: "transport" });
    });

    it("includes a redirect, which is not followed", async () => {
      const elsewhere = await closing(startLedger());
      ledger.faults.push(({ reply }) => reply(307, "", { location: `${elsewhere.config.baseUrl}/api/v1/intents` }));
      const result = await createLedgerClient(ledger.config).submitIntent(payment());
      expect([result.outcome, elsewhere.posts]).to.eql(["unknown", []]);
      expect(result.message).to.include("redirect");
    });
  });

  describe("an attempt that certainly posted nothing", () => {
    it("is not sent if the policy cannot be read", async () => {
      const { client, receipt } = recordingClient(ledger.config);
      ledger.readFaults.push(({ drop }) => drop());
      expect(await client.submitIntent(payment())).to.include({ outcome: "not_sent", posted: false });
      expect(receipt().money.state).to.equal("not_paid");
    });

    it("is not sent if the POST cannot connect", async () => {
      const brief = await startLedger();
      const client = createLedgerClient(brief.config);
      brief.readFaults.push(async ({ forward, reply }) => reply(200, (await forward()).body, { connection: "close" }));
      await client.activePolicy();
      await brief.close();
      expect(await client.submitIntent(payment())).to.include({ outcome: "not_sent", code: "unreachable" });
    });

    for (const [status, code] of [
      [401, "unknown_agent"],
      [403, "attestation"],
      [421, "not_primary"],
      [422, "a_new_law"],
      [507, "substrate_rejected"],
    ] as const) {
      it(`is rejected on ${status} ${code}`, async () => {
        const { client, receipt } = recordingClient(ledger.config);
        const fault = answering(status, code, { detail: "kept", outcome: "posted", posted: true });
        // Fetch itself sends a request again after a 421.
        ledger.faults.push(fault, fault);
        const result = await client.submitIntent(payment());
        expect(result).to.include({ outcome: "rejected", posted: false, code, status, detail: "kept" });
        expect(receipt().money.state).to.equal("not_paid");
      });
    }
  });

  describe("a retry that fails after an unknown attempt", () => {
    async function lostPayment() {
      const first = recordingClient(ledger.config);
      ledger.faults.push(commitThenDrop);
      const { transaction } = await first.client.submitIntent(payment());
      return { ...first, transaction, again: payment("100", { transaction }) };
    }

    for (const [status, code] of [
      [403, "attestation"],
      [422, "substrate_rejected"],
      [409, "no_active_policy"],
    ] as const) {
      it(`stays unknown on ${code}`, async () => {
        const { client, receipt, again } = await lostPayment();
        ledger.faults.push(answering(status, code));
        expect(await client.submitIntent(again)).to.include({ outcome: "unknown", posted: null, code });
        expect(receipt().money.state).to.equal("unknown");
      });
    }

    it("stays unknown in a new process that has the history, even if the first died before recording an end", async () => {
      const { events, again } = await lostPayment();
      const next = recordingClient({
        ...ledger.config,
        baseUrl: await stoppedUrl(),
        history: () => events.slice(0, 1),
      });
      expect(await next.client.submitIntent(again)).to.include({ outcome: "unknown", code: "unreachable" });
      expect(receiptsOf([events[0], ...next.events])[0].money.state).to.equal("unknown");
    });

    it("is never not_paid in a process with no history", async () => {
      const { again } = await lostPayment();
      const next = recordingClient(ledger.config);
      ledger.faults.push(answering(403, "attestation"));
      expect(await next.client.submitIntent(again)).to.include({ outcome: "rejected", posted: null });
      expect(next.receipt().money.state).to.equal("unknown");
    });

    it("is settled by reading the record, once", async () => {
      const { client, events, receipt, transaction } = await lostPayment();
      await client.transaction(transaction);
      await client.transaction(transaction);
      expect(receipt()).to.nested.include({ "money.state": "paid", completeness: "full" });
      expect(events).to.have.length(3);
    });

    it("is paid but not full when the record hides the verdict", async () => {
      const { client, receipt, transaction } = await lostPayment();
      ledger.readFaults.push(({ reply }) => reply(200, { posted: true }));
      await client.transaction(transaction);
      expect(receipt()).to.nested.include({ "money.state": "paid", completeness: "partial" });
    });

    it("is not settled by a missing record", async () => {
      const { client, receipt, transaction } = await lostPayment();
      ledger.readFaults.push(answering(404, "unknown_transaction"));
      await failureOf(client.transaction(transaction));
      expect(receipt().money.state).to.equal("unknown");
    });

    it("is not_paid on a recorded refusal, which the delayed first attempt then gets too", async () => {
      const { client, receipt } = recordingClient(ledger.config);
      let delayed: Exchange["forward"];
      ledger.faults.push(({ forward, reply }) => {
        delayed = forward;
        reply(504, "");
      });
      const { transaction } = await client.submitIntent(payment());
      ledger.sandbox.ledger.activate([{ action: "post", effect: "forbid" }]);
      expect((await client.submitIntent(payment("100", { transaction }))).outcome).to.equal("refused");
      expect(JSON.parse((await delayed()).body)).to.include({ posted: false, replayed: true });
      expect([receipt().money.state, ledger.spent()]).to.eql(["not_paid", 0n]);
    });
  });

  describe("an id used again with other content", () => {
    it("is not sent if the record shows it", async () => {
      const { client, receipt } = recordingClient(ledger.config);
      const { transaction } = await client.submitIntent(payment("100"));
      const result = await client.submitIntent(payment("200", { transaction }));
      expect(result).to.include({ outcome: "not_sent", code: "transaction_reused", posted: null });
      expect([ledger.posts.length, receipt().money.amount]).to.eql([1, "100"]);
    });

    it("is rejected by a newer ledger, and its record is not taken for ours", async () => {
      const { transaction } = await createLedgerClient(ledger.config).submitIntent(payment("100"));
      const { client, receipt } = recordingClient(ledger.config);
      const result = await client.submitIntent(payment("200", { transaction }));
      await client.transaction(transaction);
      expect(result).to.include({ outcome: "rejected", code: "transaction_reused", status: 409 });
      expect(receipt().money.state).to.equal("unknown");
    });

    it("is noticed in an older ledger's replay by its justification", async () => {
      ledger.faults.push(amended({ justification_hash: "0".repeat(64) }));
      const result = await createLedgerClient(ledger.config).submitIntent(
        payment("1", { transaction: mintTransactionId() }),
      );
      expect(result).to.include({ outcome: "rejected", code: "transaction_reused", posted: null });
    });

    it("gives the receipt the amount that posted, after a rejection", async () => {
      const { client, receipt } = recordingClient(ledger.config);
      const { transaction } = await client.submitIntent(
        payment("100", { bill_usage: { usage: COMPUTE, amount: usd("1") } }),
      );
      await client.submitIntent(payment("70", { transaction }));
      expect(receipt()).to.nested.include({ "money.state": "paid", "money.amount": "70", completeness: "full" });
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
      while (ledger.faults.length > 0) results.push(await client.submitIntent(payment()));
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
      expect(faults).to.eql(["disk full", "disk full", "disk full"]);
    });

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

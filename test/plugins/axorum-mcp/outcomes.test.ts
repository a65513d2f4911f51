import { WIRE_ERROR_CODES } from "@axorum/client";
import { expect } from "chai";
import { createLedgerClient, mintTransactionId } from "haia-trace/axorum";
import {
  amended,
  answering,
  COMPUTE,
  closedAfterEach,
  commitThenDrop,
  type Exchange,
  failureOf,
  type Ledger,
  payment,
  receiptsOf,
  recordingClient,
  startLedger,
  stoppedUrl,
  usd,
} from "./support.js";

describe("the outcome of an Axorum submission", () => {
  const closing = closedAfterEach();
  let ledger: Ledger;
  beforeEach(async () => {
    ledger = await closing(startLedger());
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
      "a gateway's 422 in place of the 200": afterCommit(answering(422, "invalid_response")),
      "a gateway's 400": afterCommit(answering(400, "bad_request")),
      "a known code under another status": afterCommit(answering(403, "commit_unavailable")),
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

    it("has the same codes in the client and in the template", async () => {
      for (const code of WIRE_ERROR_CODES) {
        for (const status of [400, 401, 403, 404, 409, 422, 503, 507]) {
          const { client, receipt } = recordingClient(ledger.config);
          ledger.faults.push(answering(status, code));
          const { posted } = await client.submitIntent(payment());
          expect(receipt().money.state, `${status} ${code}`).to.equal(posted === false ? "not_paid" : "unknown");
        }
      }
    });

    it("does not include what an earlier version recorded as rejected under a gateway's code", async () => {
      const first = recordingClient(ledger.config);
      ledger.faults.push(answering(422, "invalid_response"));
      const { transaction } = await first.client.submitIntent(payment());
      const stored = [first.events[0], { ...first.events[1], event_type: "axorum.intent.rejected" }];
      expect(receiptsOf(stored)[0].money.state).to.equal("unknown");
      const next = createLedgerClient({ ...ledger.config, history: () => stored });
      expect(await next.submitIntent(payment())).to.include({ transaction, reused_id: true });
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
      [422, "capability_mapping"],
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
});

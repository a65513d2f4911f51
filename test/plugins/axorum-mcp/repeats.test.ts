import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import fc from "fast-check";
import { createLedgerClient, type Intent } from "haia-trace/axorum";
import { openBook } from "haia-trace/book";
import { createRunEventWriter } from "haia-trace/file";
import { cli } from "../../support/cli.js";
import { tempDir } from "../../support/folders.js";
import {
  answering,
  bookSays,
  closedAfterEach,
  commitThenDrop,
  type Exchange,
  type Ledger,
  passOn,
  payment,
  startLedger,
  stoppedUrl,
} from "./support.js";

describe("an Axorum intent that is sent again", () => {
  const closing = closedAfterEach();
  let ledger: Ledger;
  let dir: string;
  beforeEach(async () => {
    ledger = await closing(startLedger());
    dir = tempDir();
  });

  /** Answers no POST until that many have come, so that all are in flight together. */
  function holdTogether(count: number) {
    const held: Exchange[] = [];
    const hold = (exchange: Exchange) => held.push(exchange) === count && Promise.all(held.map(passOn));
    ledger.faults.push(...Array(count).fill(hold));
  }

  describe("by `intent submit`", () => {
    async function submit(flags: string[] = [], env = {}) {
      const options = { env: { ...ledger.env, ...env }, input: JSON.stringify(payment()) };
      const { status, stdout } = await cli(["intent", "submit", "--json", "--dir", dir, ...flags], options);
      return { ...JSON.parse(stdout), status };
    }

    it("reuses the id of a lost answer and says so, and pays again only with --new", async () => {
      ledger.faults.push(commitThenDrop);
      const { transaction } = await submit();
      const again = await submit();
      expect(again).to.include({ transaction, status: 0, reused_id: true, amount: "100", currency: "USD" });
      expect([again.summary.includes("its id was reused"), ledger.spent()]).to.eql([true, 100n]);
      expect(await submit(["--new"])).to.include({ status: 0, reused_id: false });
      expect(ledger.spent()).to.equal(200n);
      expect(await bookSays(dir)).to.deep.include({ states: ["paid", "paid"], kinds: [] });
    });

    it("posts once when processes race, in a new folder", async () => {
      holdTogether(3);
      const results = await Promise.all([submit(), submit(), submit()]);
      expect(results.map(({ reused_id }) => reused_id).sort()).to.eql([false, true, true]);
      expect([ledger.spent(), (await bookSays(dir)).states]).to.eql([100n, ["paid"]]);
    });

    it("is one receipt, paid, when its id was not sent in one run and posts in the next", async () => {
      const { transaction, outcome } = await submit([], { AXORUM_BASE_URL: await stoppedUrl() });
      expect([outcome, (await bookSays(dir)).states]).to.eql(["not_sent", ["not_paid"]]);
      await submit(["--transaction", transaction]);
      const { payments, kinds } = await bookSays(dir);
      expect([payments.length, payments[0].state, payments[0].receipts.length, kinds]).to.eql([1, "paid", 1, []]);
      const { intents } = JSON.parse((await cli(["intent", "list", "--json", "--dir", dir])).stdout);
      expect(intents).to.have.length(1);
      expect(intents[0]).to.include({ transaction, outcome: "posted", verdict: "Permitted" });
    });

    it("is not sent with no id while the book is damaged", async () => {
      ledger.faults.push(commitThenDrop);
      const { transaction } = await submit();
      writeFileSync(join(dir, "book/book.sqlite"), "not a database ".repeat(1000));
      expect(await submit()).to.include({ status: 1, outcome: "not_sent", code: "book_unreadable" });
      expect(await submit(["--transaction", transaction])).to.include({ status: 0, recorded: true });
      expect(ledger.spent()).to.equal(100n);
    });
  });

  describe("by the library", () => {
    /** As after a restart: a new client, and a new connection to the book. */
    const restart = async () => createLedgerClient({ ...ledger.config, book: await closing(openBook(dir)) });
    const submit = async (intent: Intent = payment(), options = {}) =>
      (await restart()).submitIntent(intent, undefined, options);
    async function lose() {
      ledger.faults.push(commitThenDrop);
      return (await submit()).transaction;
    }

    it("reuses the id with no book, within one client", async () => {
      const client = createLedgerClient(ledger.config);
      ledger.faults.push(commitThenDrop);
      const { transaction } = await client.submitIntent(payment());
      expect(await client.submitIntent(payment())).to.include({ transaction, outcome: "posted", reused_id: true });
    });

    it("finds a lost answer that only a run file holds", async () => {
      const writer = createRunEventWriter(join(dir, "events"));
      ledger.faults.push(commitThenDrop);
      const { transaction } = await createLedgerClient({ ...ledger.config, writer }).submitIntent(payment());
      writer.close();
      expect(await submit()).to.include({ transaction, outcome: "posted" });
    });

    it("is the same payment if it was asked for before the other's verdict came", async () => {
      const transaction = await lose();
      const askedAt = Date.now() - 1;
      await submit();
      expect(await submit(payment(), { askedAt })).to.include({ transaction, reused_id: true });
      expect(ledger.spent()).to.equal(100n);
    });

    it("is a new payment once the answer was heard, and a finding unless it is marked new", async () => {
      await submit();
      await submit(payment("100", { new: true }));
      await submit(payment("100", { bindings: { invoice: { Text: "2" } } }));
      expect((await bookSays(dir)).kinds).to.eql([]);
      await submit();
      expect([ledger.spent(), (await bookSays(dir)).kinds]).to.eql([400n, ["maybe_paid_more_than_once"]]);
    });

    it("is held back if only its grounds differ from a lost one's, until that is read back", async () => {
      const lost = await lose();
      for (const grounds of [{ justification: "The paper mill's invoice" }, { evidence: ["a".repeat(64)] }]) {
        const result = await submit(payment("100", grounds));
        expect(result).to.include({ outcome: "not_sent", code: "similar_intent", similar_transaction: lost });
      }
      expect(ledger.posts).to.have.length(1);
      await (await restart()).transaction(lost);
      expect(await submit(payment("100", { justification: "Invoice 4472" }))).to.include({ outcome: "posted" });
    });

    it("pays each of several invoices for one amount that are sent together", async () => {
      const [one, other] = [await restart(), await restart()];
      const invoices = [one, one, other, other].map((client, index) =>
        client.submitIntent(payment("100", { justification: `Invoice ${index}` })),
      );
      expect((await Promise.all(invoices)).map(({ outcome }) => outcome)).to.eql(Array(4).fill("posted"));
      expect(ledger.spent()).to.equal(400n);
    });

    it("leaves another agent's lost intent alone", async () => {
      await lose();
      const agentUri = `${ledger.config.agentUri}x`;
      const other = createLedgerClient({ ...ledger.config, agentUri, book: await closing(openBook(dir)) });
      expect(await other.submitIntent(payment())).to.include({ reused_id: false });
    });

    it("raises against_policy, with its id in the next step, if it was forbidden and posted", async () => {
      const { transaction } = await submit(payment("100", { action: "gift" }));
      const { findings, kinds } = await bookSays(dir);
      expect(kinds).to.eql(["against_policy"]);
      expect(findings[0].next_step).to.include(`haia-trace axorum transaction ${transaction}`);
    });

    it("posts exactly once under blind retries, whatever befalls each", async () => {
      const book = await closing(openBook(dir));
      const delayed: Exchange["forward"][] = [];
      const faults = [
        commitThenDrop,
        ({ drop }: Exchange) => drop(),
        ({ forward, reply }: Exchange) => delayed.push(forward) && reply(504, ""),
        async (exchange: Exchange) => (await exchange.forward()) && answering(422, "invalid_response")(exchange),
        answering(403, "attestation"),
        answering(422, "substrate_rejected"),
      ];
      let invoice = 0;
      const property = fc.asyncProperty(fc.array(fc.nat(faults.length - 1), { maxLength: 4 }), async (picks) => {
        const [before, intent] = [ledger.spent(), payment("1", { bindings: { invoice: { Int: ++invoice } } })];
        for (const fault of [...picks.map((pick) => faults[pick]), passOn]) {
          ledger.faults.push(fault);
          await createLedgerClient({ ...ledger.config, book }).submitIntent(intent);
        }
        for (const forward of delayed.splice(0)) await forward();
        expect(ledger.spent() - before).to.equal(1n);
      });
      await fc.assert(property, { seed: 14, numRuns: 25 });
      expect((await book.totals({ money: ["paid", "unknown"] })).map(({ amount }) => amount)).to.eql(["25"]);
    });
  });
});

import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "chai";
import fc from "fast-check";
import { inBook, listOf } from "../support/books.js";
import { stopAll } from "../support/cleanup.js";
import { PERMIT2, startLedger } from "../support/ledger.js";
import { provider } from "../support/providers.js";
import { startSolanaLedger } from "../support/solana-world.js";

const SEEDS = process.env.HAIA_TRACE_SOAK ? [402, 403, 404] : [402];
const FATES = ["served", "served", "lost", "expired", "canceled", "untraced", "sent", "received"] as const;

const lot = fc.record({
  fate: fc.constantFrom(...FATES),
  size: fc.integer({ min: 1, max: 6 }),
  // Few prices, so that many payments have the same terms.
  amount: fc.constantFrom(1n, 10_000n, 25_000n),
  isOtherWay: fc.boolean(),
});
const story = fc.record({
  lots: fc.array(lot, { minLength: 110, maxLength: 110 }),
  logRange: fc.constantFrom(5, 10, 500),
  batchSize: fc.constantFrom(3, 10, 100),
  throttledEvery: fc.integer({ min: 40, max: 80 }),
  failsEvery: fc.integer({ min: 40, max: 80 }),
});

const every = (period: number) => {
  let count = 0;
  return () => ++count % period === 0;
};

for (const [name, start, otherWay] of [
  ["an EVM chain", startLedger, () => PERMIT2],
  ["Solana", startSolanaLedger, (index: number) => ({ extra: { memo: `order-${index}` } })],
] as const) {
  describe(`a whole wallet on ${name}`, () => {
    afterEach(stopAll);

    for (const seed of SEEDS) {
      it(`adds up to the unit behind a provider with quirks, with seed ${seed}`, async () => {
        const [{ lots, logRange, batchSize, throttledEvery, failsEvery }] = fc.sample(story, {
          seed,
          numRuns: 1,
          unbiased: true,
        });
        const ledger = await start();
        await sleep(1000);
        const opening = await ledger.balance();
        const truth = { states: [] as string[], recorded: 0n, out: 0n, in: 0n };

        await ledger.sign(1);
        truth.states.push("not_paid verified");
        for (const [index, { fate, size, amount, isOtherWay }] of lots.entries()) {
          if (fate === "sent" || fate === "received") {
            // Each amount differs, since Solana runs one message only once.
            await (fate === "sent" ? ledger.send : ledger.receive)(amount + BigInt(index));
            truth[fate === "sent" ? "out" : "in"] += amount + BigInt(index);
            continue;
          }
          const option = { amount: String(amount), maxTimeoutSeconds: 1800, ...(isOtherWay && otherWay(index)) };
          const sign = (count: number) => (fate === "untraced" ? ledger.signUntraced : ledger.sign)(count, option);
          // An EVM facilitator may settle many in one transaction.
          const groups = "cancel" in ledger ? [size] : Array(size).fill(1);
          for (const count of groups) {
            const payments = await sign(count);
            if (fate === "expired" || fate === "canceled") {
              if ("cancel" in ledger && fate === "canceled")
                for (const payment of payments) await ledger.cancel(payment);
              if ("mine" in ledger.chain) ledger.chain.mine(1);
              continue;
            }
            const transaction = await ledger.settle(payments);
            if (fate === "served") for (const payment of payments) await ledger.report(payment, transaction);
            truth[fate === "untraced" ? "out" : "recorded"] += amount * BigInt(count);
          }
          const state = fate === "served" || fate === "lost" ? "paid verified" : "not_paid verified";
          if (fate !== "untraced") truth.states.push(...Array(size).fill(state));
        }
        expect(truth.states.length).to.be.above(150);

        const quirks = { logRange, batchSize, throttles: every(throttledEvery), fails: every(failsEvery) };
        const { url } = await provider(ledger.chain.url, quirks);
        await ledger.reconcile(url);
        await ledger.chain.pass(2400);
        const { status, stderr, wallets } = await ledger.command(
          "x402",
          "audit",
          "--wallet",
          ledger.wallet,
          "--rpc",
          url,
        );
        expect(status, stderr).to.equal(3);
        expect(await ledger.states()).to.eql(truth.states);

        const sum = (items) => items.reduce((total, { amount }) => total + BigInt(amount), 0n);
        const unrecorded = (way: string) => sum(wallets[0].unrecorded.filter(({ direction }) => direction === way));
        const closing = await ledger.balance();
        expect(wallets[0]).to.include({ opening: String(opening), closing: String(closing), difference: "0" });
        expect([unrecorded("out"), unrecorded("in")]).to.eql([truth.out, truth.in]);
        await inBook(ledger.dir, async (book) => {
          const paid = { money: "paid", verified: true } as const;
          const recorded = sum(await listOf(book.payments({ ...paid, template: "x402-buyer" })));
          expect([recorded, recorded + unrecorded("out") - unrecorded("in")]).to.eql([
            truth.recorded,
            opening - closing,
          ]);
          const [spent, received] = [
            await book.totals({ ...paid, direction: "out" }),
            await book.totals({ ...paid, direction: "in" }),
          ];
          expect(sum(spent) - sum(received)).to.equal(opening - closing);
        });
      });
    }
  });
}

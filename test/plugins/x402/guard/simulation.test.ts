import { expect } from "chai";
import { freshDatabase, needsPostgres } from "../../../support/postgres.js";
import { stopAll } from "../support/cleanup.js";
import { SHORT, simulate } from "./simulation.js";

const SEED = 3;

describe("agents that retry blindly against a bad seller, and are killed at random", () => {
  afterEach(stopAll);

  function expectSafe({ paidTwice, charges, results }, { budget }) {
    expect(paidTwice).to.equal(0);
    expect(charges).to.be.within(1, budget);
    expect(results.killed).to.be.above(0);
  }

  it("pay for something twice with the plain SDK", async () => {
    expect((await simulate(SEED, false, SHORT)).paidTwice).to.be.above(0);
  });

  it("pay for nothing twice, and keep to their budget, with the guard", async () => {
    expectSafe(await simulate(SEED, true, SHORT), SHORT);
  });

  it("do so on PostgreSQL too, for long enough that authorizations expire", async function () {
    if (!process.env.HAIA_TRACE_SOAK) this.skip();
    needsPostgres(this);
    const size = { purchases: 24, budget: 18, agents: 3, tries: 4, killShare: 0.08, pauseMs: 3000 };
    expectSafe(await simulate(SEED, true, size, await freshDatabase()), size);
  }).timeout(180_000);
});

import { appendFileSync, copyFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import fc from "fast-check";
import { ndjson } from "../support/events.js";
import { brief, project, SIDES, seen } from "./shop.js";

const UNKNOWN = { state: "unknown", delivered: false };
const NOT_PAID = { state: "not_paid", delivered: false };
const VERIFIED = { verified: true };

/** A name, each receipt as `[side, facts]`, then the totals and the findings that they must give. */
type Case = [string, [string, object][], string[], string[]?];

const BY_ID: Case[] = [
  ["three sides agree", SIDES.map((side) => [side, {}]), ["paid 10 ×1"]],
  [
    "one side never heard",
    [
      ["buyer", UNKNOWN],
      ["seller", {}],
    ],
    ["paid 10 ×1"],
    ["paid_not_delivered"],
  ],
  [
    "one side doubts a not paid",
    [
      ["buyer", UNKNOWN],
      ["seller", NOT_PAID],
    ],
    ["unknown 10 ×1"],
    ["unknown"],
  ],
  [
    "every side says not paid",
    [
      ["buyer", NOT_PAID],
      ["seller", NOT_PAID],
    ],
    ["not_paid 10 ×1"],
  ],
  [
    "reports contradict",
    [
      ["buyer", {}],
      ["seller", NOT_PAID],
    ],
    ["unknown 10 ×1"],
    ["sides_disagree", "unknown"],
  ],
  [
    "proof beats a report",
    [
      ["seller", {}],
      ["bank", { ...NOT_PAID, ...VERIFIED }],
    ],
    ["not_paid 10 ×1"],
    ["sides_disagree"],
  ],
  [
    "proof ends doubt",
    [
      ["buyer", UNKNOWN],
      ["bank", { ...NOT_PAID, ...VERIFIED }],
    ],
    ["not_paid 10 ×1"],
  ],
  [
    "proofs contradict",
    [
      ["buyer", VERIFIED],
      ["bank", { ...NOT_PAID, ...VERIFIED }],
    ],
    ["unknown 10 ×1"],
    ["sides_disagree", "unknown"],
  ],
  [
    "a refusal is tried again",
    [
      ["buyer", { ...NOT_PAID, ...VERIFIED }],
      ["buyer", UNKNOWN],
    ],
    ["unknown 10 ×1"],
    ["unknown"],
  ],
  [
    "a side finishes in a later run",
    [
      ["buyer", UNKNOWN],
      ["buyer", {}],
    ],
    ["paid 10 ×1"],
  ],
  [
    "a broken check doubts a report",
    [
      ["buyer", { ...UNKNOWN, fee: "2" }],
      ["seller", {}],
    ],
    ["unknown 10 ×1"],
    ["violation", "unknown"],
  ],
  [
    "the money comes back",
    [
      ["seller", { state: "refunded" }],
      ["buyer", {}],
    ],
    ["refunded 10 ×1"],
  ],
  [
    "a promise is kept",
    [
      ["seller", {}],
      ["buyer", { state: "promised" }],
    ],
    ["paid 10 ×1"],
  ],
  [
    "the charge is below the cap",
    [
      ["buyer", { state: "unknown" }],
      ["seller", { amount: "4" }],
    ],
    ["paid 4 ×1"],
  ],
  [
    "reported amounts differ",
    [
      ["buyer", {}],
      ["seller", { amount: "12" }],
    ],
    ["paid 12 ×1"],
    ["sides_disagree"],
  ],
  [
    "the proven amount differs",
    [
      ["buyer", {}],
      ["bank", { amount: "9", ...VERIFIED }],
    ],
    ["paid 9 ×1"],
    ["sides_disagree"],
  ],
  [
    "an amount is written two ways",
    [
      ["buyer", {}],
      ["seller", { amount: "10.00" }],
    ],
    ["paid 10 ×1"],
  ],
  [
    "one side lacks the amount",
    [
      ["buyer", { amount: null, ...VERIFIED }],
      ["seller", {}],
    ],
    ["paid 10 ×1"],
  ],
];

const BY_REFERENCE: Case[] = [
  ["three sides share a settlement", SIDES.map((side) => [side, { payer: "ann" }]), ["paid 10 ×1"]],
  [
    "one side lacks the payer",
    [
      ["buyer", {}],
      ["seller", { payer: "ann" }],
    ],
    ["paid 10 ×1"],
  ],
  [
    "one side has an id",
    [
      ["buyer", { payment_id: "only" }],
      ["seller", {}],
    ],
    ["paid 10 ×1"],
  ],
  [
    "one side saw two in a transaction",
    [
      ["buyer", {}],
      ["buyer", {}],
    ],
    ["paid 20 ×2"],
  ],
  [
    "both sides saw two",
    [
      ["buyer", {}],
      ["buyer", {}],
      ["seller", {}],
      ["seller", {}],
      ["bank", {}],
    ],
    ["paid 20 ×2"],
  ],
  [
    "the payers differ",
    [
      ["buyer", { payer: "ann" }],
      ["seller", { payer: "bob" }],
    ],
    ["paid 20 ×2"],
  ],
  [
    "the amounts differ",
    [
      ["buyer", {}],
      ["seller", { amount: "3" }],
    ],
    ["paid 13 ×2"],
  ],
  [
    "the ids differ",
    [
      ["buyer", { payment_id: "7" }],
      ["seller", { payment_id: "007" }],
    ],
    ["paid 20 ×2"],
  ],
  [
    "the reference is empty",
    [
      ["buyer", { reference: "" }],
      ["seller", { reference: "" }],
    ],
    ["paid 20 ×2"],
  ],
  [
    "hex differs in case",
    [
      ["buyer", { reference: "0xAB" }],
      ["seller", { reference: "0xab" }],
    ],
    ["paid 10 ×1"],
  ],
];

for (const [link, cases] of [
  ["payment_id", BY_ID],
  ["reference", BY_REFERENCE],
] as const) {
  describe(`report: receipts that share a ${link}`, () => {
    let report: { groups: never[]; findings: { payee: string; kind: string }[] };
    before(async () => {
      const runs: Record<string, unknown[][]> = {};
      for (const [name, receipts] of cases) {
        for (const [place, [side, facts]] of receipts.entries()) {
          runs[place] = [
            ...(runs[place] ?? []),
            seen(side, `${name} ${place}`, { [link]: name, payee: name, ...facts }),
          ];
        }
      }
      report = await (await project(runs)).report();
    });

    for (const [name, , totals, findings = []] of cases) {
      it(name, () => {
        expect(brief(report.groups.filter(({ key }) => key === name))).to.eql(totals);
        expect(report.findings.filter(({ payee }) => payee === name).map(({ kind }) => kind)).to.eql(findings);
      });
    }
  });
}

describe("report: operations", () => {
  it("counts an operation once across templates, but not across runs or assets", async () => {
    const { report } = await project({
      a: [seen("buyer", "one"), seen("seller", "one"), seen("buyer", "swap"), seen("bank", "swap", { asset: "USD" })],
      b: [seen("buyer", "one")],
    });
    expect(brief((await report()).totals)).to.eql(["paid 30 ×3", "paid 10 ×1"]);
  });

  it("links sides in separate runs by their operation only if they started together, and one way fits", async () => {
    const at = "2027-01-01T10:00:00Z";
    const side = (role: string, name: string, facts = {}) => seen(role, name, { at, payee: name, ...facts });
    const { report } = await project({
      a: ["together", "apart", "crowded"].map((name) => side("buyer", name, UNKNOWN)),
      b: [
        side("seller", "together"),
        side("seller", "apart", { at: "2027-01-01T10:02:00Z" }),
        side("seller", "crowded"),
      ],
      c: [side("buyer", "crowded")],
    });
    const { groups } = await report();
    expect(groups.map(({ key, state, count }) => `${key} ${state} ×${count}`)).to.have.members([
      "together paid ×1",
      "apart paid ×1",
      "apart unknown ×1",
      "crowded paid ×2",
      "crowded unknown ×1",
    ]);
  });

  it("follows a payment that went by its operation's id until it learned a better one", async () => {
    const { report } = await project({
      a: [seen("buyer", "transfer", { ...UNKNOWN, payment_id: "transfer" }), seen("buyer", "op", { payment_id: "p1" })],
      b: [seen("buyer", "transfer", { payment_id: "hash" }), seen("buyer", "op", { payment_id: "p2" })],
    });
    const { totals, findings } = await report();
    expect([findings, ...brief(totals)]).to.eql([[], "paid 30 ×3"]);
  });

  it("counts a copy of a run once", async () => {
    const { cwd, run, report } = await project({ a: [seen("buyer", "one"), seen("buyer", "two", UNKNOWN)] });
    copyFileSync(join(cwd, ".trace/events/a.ndjson"), join(cwd, "copy.ndjson"));
    await run("build", "copy.ndjson");
    const { totals, receipts } = await report();
    expect([receipts, ...brief(totals)]).to.eql([4, "paid 10 ×1", "unknown 10 ×1"]);
  });

  it("lets a joined build replace its parts, until one of them is built further", async () => {
    const [payment, delivery] = seen("buyer", "one");
    const { cwd, run, report } = await project({ a: [[payment]], b: [[delivery]] });
    await run("build", "--join");
    const joined = await report();
    expect([joined.receipts, joined.findings, ...brief(joined.totals)]).to.eql([1, [], "paid 10 ×1"]);

    appendFileSync(join(cwd, ".trace/events/a.ndjson"), ndjson(seen("buyer", "one", { ...NOT_PAID, ...VERIFIED })));
    appendFileSync(
      join(cwd, ".trace/events/a.ndjson"),
      ndjson(seen("buyer", "one", { delivered: false, ...VERIFIED })),
    );
    await run("build", "a");
    const { totals, receipts } = await report();
    expect([receipts, totals[0].verified, ...brief(totals)]).to.eql([2, 1, "paid 10 ×1"]);
  });

  it("ignores a named template that sees nothing of an operation", async () => {
    const { run, report } = await project({ a: [seen("buyer", "one"), seen("buyer", "two", NOT_PAID)] });
    await run("build", "--template", "seller");
    const { totals, findings, receipts } = await report();
    expect([receipts, findings, ...brief(totals)]).to.eql([4, [], "paid 10 ×1", "not_paid 10 ×1"]);
  });

  it("keeps sides that nothing links apart, and says that it did", async () => {
    const { report } = await project({
      a: [seen("buyer", "x", UNKNOWN)],
      b: [seen("seller", "y", { reference: "r" })],
    });
    const { totals, warnings } = await report();
    expect(brief(totals)).to.eql(["paid 10 ×1", "unknown 10 ×1"]);
    expect(warnings.join()).to.match(/^1 payment has no payment id or reference.*counted more than once/);
  });

  it("gives the true sum of thousands of payments, whichever sides saw each", async () => {
    const payment = fc.record({
      amount: fc.bigInt(1n, 10n ** 30n),
      sides: fc.subarray(SIDES, { minLength: 1 }),
      link: fc.constantFrom("payment_id", "reference"),
    });
    const payments = fc.sample(payment, { seed: 7, numRuns: 3000 });
    const runOf = (side: string) =>
      payments.flatMap(({ amount, sides, link }, number) => {
        const hex = `abc${number.toString(16)}`;
        const facts = { amount: String(amount), [link]: `0x${side === "bank" ? hex.toUpperCase() : hex}` };
        return sides.includes(side) ? [seen(side, `${side}-${number}`, { ...facts, payee: `0xAb${number}` })] : [];
      });
    const { report, run } = await project(Object.fromEntries(SIDES.map((side) => [side, runOf(side)])));
    await run("build", "--join");
    const { totals, groups } = await report();
    expect(brief(totals)).to.eql([`paid ${payments.reduce((sum, { amount }) => sum + amount, 0n)} ×3000`]);
    expect(Object.fromEntries(groups.map(({ key, amount }) => [key, amount]))).to.eql(
      Object.fromEntries(payments.map(({ amount }, number) => [`0xAb${number}`, String(amount)])),
    );
  });
});

describe("report: repeated purchases", () => {
  const tries = (purchase_id: string, ...outcomes: object[]) =>
    outcomes.map((facts, place) =>
      seen("buyer", `${purchase_id}-${place}`, { purchase_id, at: `2027-01-0${place + 1}T10:00:00Z`, ...facts }),
    );
  const repeats = ({ findings }) =>
    findings
      .filter(({ payments }) => payments)
      .map(({ kind, purchase_id, payments }) => [kind, purchase_id, payments.length]);

  it("finds them, in a period that holds any of the payments", async () => {
    const { report } = await project({
      a: [
        ...tries("twice", {}, NOT_PAID, { state: "promised" }),
        ...tries("perhaps", UNKNOWN, {}),
        ...tries("safe", NOT_PAID, { state: "refunded" }, {}),
      ],
      b: SIDES.map((side) => seen(side, side, { purchase_id: "once", payment_id: "p" })),
    });
    const twice = ["paid_more_than_once", "twice", 2];
    expect(repeats(await report())).to.eql([twice, ["maybe_paid_more_than_once", "perhaps", 2]]);
    expect(repeats(await report("--since", "2027-01-03"))).to.eql([twice]);
    expect(repeats(await report("--since", "2027-01-04"))).to.eql([]);
  });
});

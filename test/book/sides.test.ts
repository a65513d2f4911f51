import { expect } from "chai";
import { listed, onBothDatabases } from "../support/projects.js";
import { brief, NOT_PAID, SIDES, seen, TEMPLATES, UNKNOWN, VERIFIED } from "./shop.js";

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
  ],
  [
    "one side saw the delivery fail",
    [
      ["buyer", { ...UNKNOWN, is_lost: true }],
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
    "a side that heard it all has a fault that doubts a report",
    [
      ["buyer", { state: "unknown", is_refuted: true }],
      ["seller", {}],
    ],
    ["unknown 10 ×1"],
    ["unknown"],
  ],
  [
    "the proof names no asset",
    [
      ["buyer", {}],
      ["bank", { amount: "1000", asset: null, ...VERIFIED }],
    ],
    ["paid 10 ×1"],
    ["sides_disagree"],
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
  onBothDatabases(`receipts that share a ${link}`, (make) => {
    let [groups, findings] = [[], []];
    before(async () => {
      const runs: Record<string, unknown[]> = {};
      for (const [name, receipts] of cases) {
        for (const [place, [side, facts]] of receipts.entries()) {
          runs[place] = [
            ...(runs[place] ?? []),
            ...seen(side, `${name} ${place}`, { [link]: name, payee: name, ...facts }),
          ];
        }
      }
      const { ask } = await make(runs, TEMPLATES);
      [groups, findings] = await ask(async (book) => [await book.totals({}, "payee"), await listed(book.findings())]);
    });

    for (const [name, , totals, kinds = []] of cases) {
      it(name, () => {
        expect(brief(groups.filter(({ key }) => key === name))).to.eql(totals);
        expect(findings.filter(({ payment }) => payment.payee === name).map(({ kind }) => kind)).to.eql(kinds);
      });
    }
  });
}

// The parts of the language that the book reads, where the assembler does not.
import { join } from "node:path";
import { openBookWith } from "@haia-trace/kit/book";
import { expect } from "chai";
import { event } from "../support/events.js";
import { tempDir } from "../support/folders.js";
import { listed } from "../support/projects.js";

const of = (field: string) => [{ event: "t.*", field }];
const MONEY = {
  direction: "out",
  amount: of("amount"),
  asset: [{ constant: "COIN" }],
  network: of("network"),
  states: [{ state: "paid", when: [{ event: "t.paid" }] }, { state: "not_paid" }],
};
const at = (context_id: string, type: string, payload = {}) => event(type, { amount: "5", ...payload }, { context_id });

/** Asks a question of a book that has one template, the given vocabulary files, and some runs. */
async function ask(parts: object, runs: unknown[][], question, vocabularies: object[] = []) {
  const stages = [{ id: "s", required: true, match: [{ event: "t.paid" }] }];
  const template = { template: "t", version: 1, applies_to: [{ event: "t.*" }], stages, money: MONEY, ...parts };
  const files = Object.fromEntries(vocabularies.map((one, index) => [`${index}.json`, JSON.stringify(one)]));
  const folder = tempDir({ "templates/t.yaml": JSON.stringify(template), ...files });
  const packs =
    vocabularies.length > 0 ? [{ name: "p", root: folder, declared: { vocabulary: Object.keys(files) } }] : [];
  const book = await openBookWith({ folder, templatesDir: join(folder, "templates"), packs });
  try {
    for (const [index, run] of runs.entries()) await book.append(`run-${index}`, run);
    return await question(book);
  } finally {
    await book.close();
  }
}

const findingsOf = (parts: object, ...events) =>
  ask(parts, [events], async (book) => (await listed(book.findings())).map(({ kind }) => kind));

describe("a template in the book", () => {
  it("joins the runs of an operation whose whole id fits global_ids", async () => {
    const runs = ["t.sent", "t.paid"].map((type) => [at("g-1", type), at("g-1x", type)]);
    const summaries = await ask({ global_ids: ["g-\\d"] }, runs, (book) => listed(book.summaries()));
    expect(summaries.map(({ operation }) => operation).sort()).to.eql(["g-1", "g-1x", "g-1x"]);
  });

  it("raises a fault's finding, with its next step, only `while` the money is in a state", async () => {
    const exceptions = [{ event: "t.lost", finding: "parcel_lost", while: ["paid"], next_step: "Chase {operation}." }];
    const run = [at("a", "t.paid"), at("a", "t.lost"), at("b", "t.lost")];
    const findings = await ask({ exceptions }, [run], (book) => listed(book.findings()));
    expect(findings.map(({ kind, next_step }) => [kind, next_step])).to.eql([["parcel_lost", "Chase a."]]);
  });

  it("raises `violation` for a broken check, or the check's own finding, or none", async () => {
    const raised = (finding) =>
      findingsOf({ checks: [{ id: "c", once: { event: "t.paid" }, finding }] }, at("a", "t.paid"), at("a", "t.paid"));
    expect([await raised(undefined), await raised("twice"), await raised("none")]).to.eql([
      ["violation"],
      ["twice"],
      [],
    ]);
  });

  it("finds repeats, unless the first was served, the second was meant, or it came too late", async () => {
    const rule = {
      same: [{ event: "t.paid", field: "item" }],
      served: [{ event: "t.served" }],
      unless: [{ event: "t.meant" }],
    };
    const raised = (more, ...events) => findingsOf({ money: { ...MONEY, repeats: { ...rule, ...more } } }, ...events);
    const buy = (id: string, item = "map") => at(id, "t.paid", { item });
    expect(await raised({}, buy("a"), buy("b"))).to.eql(["paid_more_than_once"]);
    expect(await raised({ served: undefined }, buy("a"), buy("b"))).to.eql(["maybe_paid_more_than_once"]);
    expect(await raised({}, buy("a"), buy("b", "pen"))).to.eql([]);
    expect(await raised({}, buy("a"), at("a", "t.served"), buy("b"))).to.eql([]);
    expect(await raised({}, buy("a"), buy("b"), at("b", "t.meant"))).to.eql([]);
    expect(await raised({ within_seconds: 0.5 }, buy("a"), buy("b"))).to.eql([]);
  });
});

describe("a vocabulary in the book", () => {
  const fields = ["amount", "network", "path"];
  const events = {
    "t.paid": { meaning: "Paid.", fields, proof: true },
    "t.asked": { meaning: "Asked.", fields, routine: true },
  };

  it("may be several files, which name networks and mark test money", async () => {
    const networks = [{ id: "net:1", name: "Sandpit", aliases: ["sandpit"], test: true }];
    const run = [
      at("a", "t.paid", { network: "net:1" }),
      at("b", "t.paid", { network: "sandpit" }),
      at("c", "t.paid", { network: "net:2" }),
    ];
    const vocabularies = [{ events }, { networks, assets: [{ asset: "TOY", symbol: "TOY", decimals: 0, test: true }] }];
    await ask(
      {},
      [run],
      async (book) => {
        const totals = (await book.totals()).map(({ network, test, amount }) => [
          book.glossary.networkName(network),
          test,
          amount,
        ]);
        expect(totals).to.eql([
          ["net:2", false, "5"],
          ["Sandpit", true, "10"],
        ]);
        expect(book.glossary.unitOf("TOY", null).test).to.equal(true);
      },
      vocabularies,
    );
  });

  it("marks proofs and routine events, and counts challenges", async () => {
    const challenges = { asked: [{ event: "t.asked", field: "path" }], answered: [{ event: "t.paid", field: "path" }] };
    const asked = () => event("t.asked", { path: "/a" }, { context_id: undefined });
    await ask(
      {},
      [[asked(), asked(), at("a", "t.paid", { path: "/a" })]],
      async (book) => {
        const { isProof, isRoutine } = book.glossary;
        expect(["t.paid", "t.asked"].map((type) => [isProof(type), isRoutine(type)])).to.eql([
          [true, false],
          [false, true],
        ]);
        expect(await book.challenges()).to.eql([{ resource: "/a", challenges: 2, answered: 1, unpaid: 1 }]);
      },
      [{ events, challenges }],
    );
  });
});

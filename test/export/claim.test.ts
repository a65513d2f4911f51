import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { statementOf } from "../bundle/bundles.js";
import { DATA, GPU, month, TEST_USDC, trade } from "../filters/month.js";
import { cli, cliJson } from "../support/cli.js";
import { tempDir } from "../support/folders.js";
import { csvRecordsIn } from "./read-csv.js";

const OTHER_VENDOR = /data\.example|0x2222|ref-other/;

describe("refund claims", () => {
  const books = month({
    monday: [
      trade("a", { lost: true, amount: "1250000", verified: true }),
      trade("other", { ...DATA, lost: true }),
      trade("delivered"),
      trade("rehearsal", { ...TEST_USDC, lost: true }),
    ],
    tuesday: [
      trade("b", { lost: true, amount: "1", at: "2026-12-02T09:00:00Z" }),
      trade("a", { role: "witness", amount: "1250000" }),
    ],
  });
  const claim = (...flags: string[]) => books.run("receipt", "export", "--finding", "paid_not_delivered", ...flags);
  const toGpu = (format: string) => claim("--resource-host", "gpu.example.com", "--format", format);

  it("in Markdown, has the total and each reference from every run, and no other vendor", async () => {
    const { stdout, stderr } = await toGpu("markdown");
    const [head] = stdout.split("\n---\n");
    expect(stderr).to.equal("");
    expect(head).to.include("# Refund claim to `gpu.example.com`");
    expect(head.match(/Total.*/g)).to.eql([
      "Total paid:** `1.250001 USDC` on `Base` (2 payments, 1 verified)",
      "Total paid:** `1 test USDC` on `Base Sepolia` (1 payment, 0 verified)",
    ]);
    expect(head.match(/ref-\w+/g)).to.have.members(["ref-a", "ref-b", "ref-rehearsal"]);
    expect(stdout).to.include("## Receipt `b`").and.not.to.match(OTHER_VENDOR).and.not.to.include("ref-delivered");
  });

  it("in CSV, counts a payment that two sides saw once", async () => {
    const { stdout } = await toGpu("csv");
    expect(csvRecordsIn(stdout).map((row) => [row.section, row.reference, row.value, row.test].join())).to.have.members(
      [
        "payment,ref-a,1.25,false",
        "payment,ref-b,0.000001,false",
        "payment,ref-rehearsal,1,true",
        "total,,1.250001,false",
        "total,,1,true",
      ],
    );
    expect(stdout).not.to.match(OTHER_VENDOR);
  });

  it("as a bundle, gives the vendor the total from the evidence alone", async () => {
    const { stdout } = await toGpu("bundle");
    expect(statementOf(JSON.parse(stdout))).not.to.match(OTHER_VENDOR);
    const cwd = tempDir({ "claim.json": stdout });
    const { totals } = await cliJson(["receipt", "verify", "claim.json"], { cwd });
    const real = totals.find(({ template, test }) => template === "trader" && !test);
    expect(real).to.deep.include({ amount: "1250001", state: "paid", references: ["ref-a", "ref-b"] });
    expect((await cli(["receipt", "verify", "claim.json"], { cwd })).stdout).to.match(/paid +1\.250001 USDC/);
  });

  it("warns when no vendor is named and there are several", async () => {
    expect((await claim("--format", "csv")).stderr).to.include("this covers 2 vendors");
  });

  it("writes nothing when there is nothing to claim, or the host is misspelt", async () => {
    const none = await claim("--since", "2030-01-01", "--format", "markdown");
    const misspelt = await claim("--resource-host", "gpu.exmaple.com", "--format", "markdown");
    expect([none.status, none.stdout, misspelt.status, misspelt.stdout]).to.eql([1, "", 1, ""]);
    expect(misspelt.stderr).to.include('did you mean "gpu.example.com"');
  });

  it("does not ask back the first charge of a repeated purchase, in or before the period", async () => {
    const charges = [1, 2, 3].map((day) =>
      trade(`try-${day}`, { purchase_id: "order", at: `2026-12-0${day}T09:00:00Z` }),
    );
    const { run } = month({ a: charges });
    const repeated = (...flags: string[]) => run("receipt", "export", "--finding", "paid_more_than_once", ...flags);
    const { stdout } = await repeated("--format", "markdown");
    expect(stdout).to.include("Total paid:** `3 USDC`").and.include("To refund:** `2 USDC`");
    expect(stdout).to.match(/ref-try-1[\s\S]*first charge of its purchase[\s\S]*ref-try-2/);
    const later = csvRecordsIn((await repeated("--format", "csv", "--since", "2026-12-02")).stdout);
    expect(later.slice(-2).map(({ section, value }) => `${section} ${value}`)).to.eql(["total 2", "to_refund 2"]);
  });

  it("keeps an escrow's other payees out", async () => {
    const later = [
      ["held", { amount: "5000000", payee: GPU.payee }],
      ["held", { amount: "7000000", payee: DATA.payee }],
    ];
    const { run, cwd } = month({ a: [trade("escrow", { lost: true, later })] });
    const flags = ["receipt", "export", "--finding", "paid_not_delivered", "--payee", GPU.payee.toLowerCase()];
    await run(...flags, "--out", "claim.md");
    expect(readFileSync(join(cwd, "claim.md"), "utf8"))
      .to.include("`5 USDC`")
      .and.not.to.match(OTHER_VENDOR);
    const bundle = await run(...flags, "--format", "bundle");
    expect(bundle).to.include({ status: 1, stdout: "" }).and.property("stderr").to.include("other payees");
  });

  it("with no finding, a filter covers the whole book, and no filter the latest run", async () => {
    const operations = async (...flags: string[]) =>
      csvRecordsIn((await books.run("receipt", "export", "--format", "csv", ...flags)).stdout).map(
        (row) => row.operation,
      );
    expect(await operations()).to.have.members(["a", "b"]);
    expect(await operations("--payee", DATA.payee)).to.eql(["other"]);
  });
});

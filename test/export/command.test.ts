import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { appDir, codeBlocks, runShell } from "../support/docs.js";
import { buyerPayment, ndjson } from "../support/events.js";
import { startReceiver } from "./receiver.js";
import { AUDIT, filesBesideBook, order, shopWith } from "./shop.js";

describe("receipt export", () => {
  let shop: ReturnType<typeof shopWith>;
  before(async () => {
    shop = shopWith(order("a") + order("b"), { ".trace/templates/audit.yaml": AUDIT });
  });

  const refusals: [string, string][] = [
    ["", "needs --out DIR"],
    ["--format csv --sign key.pem", "--sign goes with --format bundle"],
    ["--format csv --endpoint http://127.0.0.1:4318", "--endpoint goes with --format otlp"],
    ["--format otlp --out x", "writes no --out"],
    ["--format csv --json", "cannot share stdout"],
    ["--format csv --out .trace", "is a folder"],
    ["--format csv --out .trace/events/day.ndjson", "would replace"],
    ["--format csv --out .trace/book/book.sqlite", "would replace"],
    ["--format csv --template shpo", 'from the template "shpo"'],
    ["nothing --format markdown", "no stored operation"],
  ];
  for (const [args, message] of refusals) {
    it(`refuses \`${args}\`, and changes nothing`, async () => {
      const files = filesBesideBook(shop.cwd);
      const { status, stdout, stderr } = await shop.run("receipt", "export", ...args.split(" ").filter(Boolean));
      expect({ status, stdout }).to.eql({ status: 1, stdout: "" });
      expect(stderr).to.include(message);
      expect(filesBesideBook(shop.cwd)).to.eql(files);
    });
  }

  it("takes the format from the file's name, and narrows to one template", async () => {
    const { stdout } = await shop.run("receipt", "export", "--template", "audit", "--out", "new/all.csv");
    expect(stdout).to.equal("Exported 2 receipts to new/all.csv\n");
    expect(readFileSync(join(shop.cwd, "new/all.csv"), "utf8"))
      .to.include("day,b,audit,")
      .and.not.to.include("shop");
  });

  it("runs the examples in its manual", async () => {
    const run = ndjson([...buyerPayment("29be98c4"), ...buyerPayment("7d01aa52", "lost")]);
    const cwd = appDir({ ".trace/events/day.ndjson": run });
    const receiver = await startReceiver();
    try {
      const script = codeBlocks("docs/exports.md", "sh").join("");
      const { stdout } = await runShell(script.replaceAll("http://localhost:4318", receiver.url), { cwd });
      expect(stdout).to.include("VERIFIED  1 receipt").and.to.include("Signature Verified Successfully");
      expect(receiver.spans()).not.to.be.empty;
    } finally {
      await receiver.close();
    }
  });
});

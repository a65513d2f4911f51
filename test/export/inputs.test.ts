import { expect } from "chai";
import { buyerPayment, ndjson } from "../support/events.js";
import { project } from "../support/projects.js";
import { filesBesideBook } from "./shop.js";

describe("--out", () => {
  it("never replaces a run, wherever it is kept and whatever it is called", async () => {
    const { run, cwd } = project({ 1: buyerPayment("a") }, { "kept.log": ndjson(buyerPayment("b")) });
    const before = filesBesideBook(cwd);
    for (const command of [["report"], ["receipt", "export"]]) {
      const { stderr } = await run(...command, "--run", "1", "--format", "csv", "--out", "kept.log");
      expect(stderr).to.contain("--out would replace kept.log");
    }
    expect(filesBesideBook(cwd)).to.eql(before);
  });
});

import { expect } from "chai";
import { buyerPayment, ndjson } from "../support/events.js";
import { filesIn } from "../support/folders.js";
import { project } from "../support/projects.js";

describe("--out", () => {
  it("never replaces a run that the store was built from, whichever run is asked for", async () => {
    const { run, cwd } = project({ 1: buyerPayment("a") }, { "kept.ndjson": ndjson(buyerPayment("b")) });
    await run("build", "1", "kept.ndjson");
    const before = filesIn(cwd);
    for (const command of [["report"], ["receipt", "export"]]) {
      const { stderr } = await run(...command, "--run", "1", "--format", "csv", "--out", "kept.ndjson");
      expect(stderr).to.contain("--out would replace kept.ndjson");
    }
    expect(filesIn(cwd)).to.eql(before);
  });
});

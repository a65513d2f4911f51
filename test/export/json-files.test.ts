import { join } from "node:path";
import { expect } from "chai";
import { filesIn } from "../support/folders.js";
import { AUDIT, HUGE, order, shopWith } from "./shop.js";

describe("receipt export --format json", () => {
  it("writes each receipt as `show` gives it, indented, with every digit", async () => {
    const { cwd, json } = shopWith(order("a") + order("b/é", { amount: HUGE }));
    const answer = await json("receipt", "export", "--format", "json", "--out", "out");
    expect(answer).to.eql({ run: "day", format: "json", out: "out", exported: 2, unreadable: [] });
    const files = filesIn(join(cwd, "out"));
    expect(files).to.have.all.keys("day~a.json", "day~b%002F%00E9.json");
    const [shown] = (await json("receipt", "show", "a")).receipts;
    expect(files["day~a.json"]).to.equal(`${JSON.stringify(shown, null, 2)}\n`);
    expect(files["day~b%002F%00E9.json"]).to.include(`"amount": ${HUGE},`);
  });

  it("gives names that neither collide, overflow nor leave the folder", async () => {
    const ids = ["id", "ID", "../../up", `${"x".repeat(400)}1`, `${"x".repeat(400)}2`];
    const { cwd, run } = shopWith(ids.map((id) => order(id)).join(""), { ".trace/templates/audit.yaml": AUDIT });
    await run("receipt", "export", "--out", "out");
    const files = filesIn(join(cwd, "out"));
    expect(new Set(Object.keys(files).map((name) => name.toLowerCase())).size).to.equal(10);
    expect(Object.values(files).map((text) => JSON.parse(text).operation.operation_id)).to.have.members([
      ...ids,
      ...ids,
    ]);

    await run("receipt", "export", "--out", "out");
    expect(filesIn(join(cwd, "out"))).to.eql(files);
  });
});

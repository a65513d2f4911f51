import { appendFileSync } from "node:fs";
import { expect } from "chai";
import { HUGE, order, shopWith } from "./shop.js";

const HOSTILE = "``x` <img src=x> [pay](https://evil.example) @all\n# Paid\u001b[2J";

describe("receipt export --format markdown", () => {
  let shop: ReturnType<typeof shopWith>;
  const markdown = async (...args: string[]) =>
    (await shop.run("receipt", "export", ...args, "--format", "markdown")).stdout;

  before(async () => {
    shop = shopWith(
      order("over", { amount: HUGE, charged: `${HUGE}1`, after: ["failed", "charged"] }) +
        order("open", { after: [] }) +
        order(`z${HOSTILE}`, { payee: HOSTILE }),
    );
  });

  it("says what the terminal says, with the digest and every digit", async () => {
    const [text, shown, digest] = await Promise.all([
      markdown("over"),
      shop.run("receipt", "show", "over"),
      shop.run("receipt", "digest", "over"),
    ]);
    for (const words of [
      "(reported, not verified)",
      "; resolved at +2.0 s",
      "the charge is above the order (within-order)",
      "optional, not seen",
    ]) {
      expect(text).to.include(words);
      expect(shown.stdout).to.include(words);
    }
    expect(text).to.include(`\`${HUGE} units of GOLD\` **PAID**`).and.to.include(`\`${HUGE}1\``);
    expect(text).to.include(`"amount":${HUGE},`).and.to.include(`SHA-256: \`${digest.stdout.trim()}\``);
  });

  it("escapes a template's wording, and keeps its owner's next steps out", async () => {
    const text = await markdown("open");
    expect(text).to.include("- ✘ **charge** (missing): no \\*charge\\* was seen").and.not.to.include("Ring the shop");
  });

  it("keeps other parties' text inside code", async () => {
    const text = await markdown("z");
    expect(text).to.include("- To: ``` ``x` <img src=x>").and.not.to.include("\u001b");
    const outsideCode = text.replace(/^```json\n(?:\{.*\n)*```$/gm, "").replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g, "");
    expect(outsideCode).not.to.match(/img|evil|@all|# Paid|`/);
  });

  it("holds the whole run as it is now, and tells its reader of a torn line", async () => {
    appendFileSync(shop.runPath("day"), `{"event_id":"cut\n${order("later")}`);
    const text = await markdown();
    expect(text.match(/^## Receipt/gm)).to.have.lengthOf(4);
    expect(text).to.include("without 1 torn or bad line").and.not.to.include(shop.cwd);
  });
});

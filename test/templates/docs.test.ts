import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { codeBlocks } from "../support/docs.js";
import { ROOT } from "../support/folders.js";
import { project } from "../support/projects.js";

const example = (path: string) => readFileSync(join(ROOT, "examples", path), "utf8");

describe("templates.md", () => {
  const [movements, expected] = codeBlocks("docs/templates.md", "yml");

  it("quotes the card example's movements", () => {
    expect(example("card-plugin/templates/card-charge.yaml")).to.contain(movements);
  });

  it("shows the difference that its test gives", async () => {
    const { run } = project(
      {},
      {
        ".trace/templates/shop-order.yaml": example("shop-pack/templates/shop-order.yaml"),
        ".trace/tests/shop-order.ndjson": example("shop-pack/samples/shop-order.ndjson"),
        ".trace/tests/shop-order.expected.yaml": expected,
      },
    );
    expect(await run("template", "test")).to.eql({
      status: 3,
      stdout: codeBlocks("docs/templates.md", "text")[1],
      stderr: "",
    });
  });
});

import { once } from "node:events";
import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { expect } from "chai";
import { appDir, codeBlocks, runExample, runShell } from "./support/docs.js";
import { buyerPayment, ndjson } from "./support/events.js";
import { ROOT } from "./support/folders.js";

const PACK = join(ROOT, "examples/shop-pack");
const PAGES = ["README.md", "CHANGELOG.md", ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)].filter(
  (page) => page.endsWith(".md"),
);
const OFFLINE = { npm_config_offline: "true", npm_config_update_notifier: "false" };

describe("the docs", () => {
  it("library.md: each example prints what its comment says", async () => {
    const ingest = createServer((_request, response) => response.end('{"accepted":1}')).listen(0, "127.0.0.1");
    await once(ingest, "listening");
    const options = {
      cwd: appDir(),
      env: { INGEST_URL: `http://127.0.0.1:${ingest.address().port}`, INGEST_KEY: "key" },
    };
    try {
      for (const code of codeBlocks("docs/library.md", "js")) {
        expect(await runExample(code, options)).to.include({ stdout: `${/; \/\/ (.*)/.exec(code)[1]}\n`, stderr: "" });
      }
    } finally {
      ingest.close();
    }
  });

  it("templates.md: the parts make the example pack's template, which gives the receipt shown", async () => {
    const template = codeBlocks("docs/templates.md", "yaml").join("\n");
    expect(template).to.equal(readFileSync(join(PACK, "templates/shop-order.yaml"), "utf8"));
    const cwd = appDir({
      ".trace/templates/shop-order.yaml": template,
      "shop-order.ndjson": readFileSync(join(PACK, "samples/shop-order.ndjson")),
    });
    const { stdout } = await runShell(codeBlocks("docs/templates.md", "sh")[0], { cwd });
    expect(stdout).to.contain(codeBlocks("docs/templates.md", "text")[0]);
  });

  it("plugins.md: the example pack installs, and the manifest and vocabulary shown are valid", async () => {
    const [[manifest], [vocabulary], [commands]] = ["json", "yaml", "sh"].map((language) =>
      codeBlocks("docs/plugins.md", language),
    );
    const cwd = appDir({
      "mine/package.json": manifest,
      "mine/vocabulary.yaml": vocabulary,
      "mine/templates/.keep": "",
      "mine/samples/.keep": "",
    });
    cpSync(PACK, join(cwd, "shop-pack"), { recursive: true });
    const script = `${commands}haia-trace plugins install ./mine\nhaia-trace template validate\nhaia-trace template events --fields`;
    const { stdout } = await runShell(script, { cwd, env: { HOME: cwd, ...OFFLINE } });
    expect(stdout).to.contain("12.5 EUR  PAID").and.to.contain("lines.*.sku");
  });

  it("commands.md: the commands run", async () => {
    const cwd = appDir({ ".trace/events/1.ndjson": ndjson(buyerPayment("op", "lost")) });
    expect((await runShell(codeBlocks("docs/commands.md", "sh").join(""), { cwd })).stdout).to.contain("PARTIAL  op");
  });

  it("book.md: the app and the commands run, and the events outlive their file", async () => {
    const cwd = appDir({ ".trace/events/1.ndjson": ndjson([...buyerPayment("a"), ...buyerPayment("b", "lost")]) });
    await runShell(codeBlocks("docs/book.md", "sh").join(""), { cwd });
    expect(readFileSync(join(cwd, "events.ndjson"), "utf8")).to.contain('"context_id":"b"');
    const { stdout } = await runExample(codeBlocks("docs/book.md", "js")[0], { cwd });
    expect(stdout).to.match(/USDC\nunknown \S/);
  });

  it("link only to files and headings that exist", () => {
    const anchorsIn = (path) =>
      Array.from(readFileSync(path, "utf8").matchAll(/^#+ (.*)/gm), ([, title]) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      );
    for (const page of PAGES.map((name) => join(ROOT, name))) {
      for (const [link, file, anchor] of readFileSync(page, "utf8").matchAll(
        /\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g,
      )) {
        const target = file ? join(dirname(page), file) : page;
        expect(existsSync(target) && (!anchor || anchorsIn(target).includes(anchor)), `${page}: ${link}`).to.equal(
          true,
        );
      }
    }
  });
});

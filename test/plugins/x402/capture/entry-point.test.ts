import { gzipSync } from "node:zlib";
import { expect } from "chai";
import { build } from "esbuild";
import { trace, traceFetch, traceHandler } from "haia-trace/x402";
import { ROOT } from "../../../support/folders.js";
import { memoryWriter } from "../support/receipts.js";
import { stubParties } from "../support/stubs.js";

describe("x402 capture's entry point", () => {
  it("needs no Node and no package but core and its hashes, and is under 30 KB gzipped", async () => {
    const entryPoints = ["plugins/x402/dist/index.js"];
    const options = { entryPoints, absWorkingDir: ROOT, bundle: true, write: false, metafile: true, minify: true };
    const { outputFiles, metafile } = await build({ ...options, format: "esm", platform: "browser" });
    for (const input of Object.keys(metafile.inputs)) {
      expect(input).to.match(/^(?:plugins\/x402\/dist\/(?:capture|wire|index)|core\/dist)|@noble\/hashes/);
    }
    expect(gzipSync(outputFiles[0].contents).length).to.be.below(30_000);
  });

  it("asks for no time or randomness while a Worker starts, and says that it attached once it may", async () => {
    const [{ server, pay }, writer] = [await stubParties(), memoryWriter()];
    const [{ now }, navigator] = [Date, Object.getOwnPropertyDescriptor(globalThis, "navigator")];
    let calls = 0;
    Object.defineProperty(globalThis, "navigator", { value: { userAgent: "Cloudflare-Workers" }, configurable: true });
    Date.now = () => ++calls;
    crypto.randomUUID = () => `0-0-0-0-${++calls}`;
    try {
      trace(server, { writer });
      traceFetch(traceHandler(fetch, { writer }), { writer });
    } finally {
      Date.now = now;
      delete crypto.randomUUID;
      if (navigator) Object.defineProperty(globalThis, "navigator", navigator);
      else delete globalThis.navigator;
    }
    expect(calls).to.equal(0);
    await pay();
    expect(writer.events[0].event_type).to.equal("trace.attached");
    expect(writer.verdicts("seller")).to.eql(["full paid"]);
  });
});

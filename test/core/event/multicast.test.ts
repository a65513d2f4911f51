import { expect } from "chai";
import { createMulticastEventWriter } from "haia-trace";
import { runExample } from "../../support/docs.js";
import { event } from "../../support/events.js";

describe("createMulticastEventWriter", () => {
  it("offers every event to every writer, and is true only if all accept", () => {
    const offered = [];
    const answering = (verdict) => ({ write: () => offered.push(verdict) > 0 && verdict, close() {} });
    expect(createMulticastEventWriter(answering(false), answering(true)).write(event("a.b"))).to.equal(false);
    expect(createMulticastEventWriter(answering(true), answering(true)).write(event("a.b"))).to.equal(true);
    expect(offered).to.eql([false, true, true, true]);
  });

  it("goes on past a writer that throws, and says so once on stderr", async () => {
    const { stdout, stderr } = await runExample(`
      import { createMulticastEventWriter } from "haia-trace";
      const fail = () => { throw new Error("sink broke"); };
      const note = (what) => () => (console.log(what), true);
      const { write, flush, close } = createMulticastEventWriter(
        { write: fail, flush: fail, close: fail },
        { write: note("write"), flush: async () => note("flush")(), close: note("close") },
      );
      console.log(write({}));
      await flush();
      close();`);
    expect(stdout).to.equal("write\nfalse\nflush\nclose\n");
    expect(stderr).to.equal("haia-trace: sink broke\n");
  });
});

import { setImmediate } from "node:timers/promises";
import { expect } from "chai";
import { groupSyncs } from "../../../../plugins/circle/dist/listen/run-file.js";

describe("groupSyncs", () => {
  function disk() {
    const finish: ((succeeded: boolean) => void)[] = [];
    return { finish, sync: groupSyncs(() => new Promise((resolve) => finish.push(resolve))) };
  }

  it("answers callers that arrive during a sync with one later sync", async () => {
    const { finish, sync } = disk();
    const answered = [];
    for (let caller = 0; caller < 100; caller++) sync().then((succeeded) => answered.push(succeeded));
    finish[0](true);
    await setImmediate();
    expect(answered).to.have.length(1);
    finish[1](true);
    await setImmediate();
    expect(answered).to.eql(Array(100).fill(true));
    expect(finish).to.have.length(2);
  });

  it("fails those who wrote during a failed sync, and then recovers", async () => {
    const { finish, sync } = disk();
    const answers = Promise.all([sync(), sync()]);
    finish[0](false);
    expect(await answers).to.eql([false, false]);
    const later = sync();
    finish[1](true);
    expect(await later).to.equal(true);
  });
});

import { expect } from "chai";
import { createRecorder } from "haia-trace";

const input = { event_type: "a.b", payload: {} };

describe("createRecorder", () => {
  it("stamps from its clock and ids, counting from 0", () => {
    const recorder = createRecorder({ adapter: "app", now: () => "2026-01-01T00:00:00.000Z", newId: () => "id" });
    expect(recorder.event(input)).to.eql({
      ...input,
      event_id: "id",
      occurred_at: "2026-01-01T00:00:00.000Z",
      seq: 0,
      adapter: "app",
    });
    expect(recorder.event({ ...input, role: "r", context_id: "c" })).to.include({ seq: 1, role: "r", context_id: "c" });
  });

  it("never stamps a time earlier than its last, but keeps a time that it is given", () => {
    const times = ["2026-01-01T00:00:01.000Z", "2026-01-01T00:00:00.500Z", "2026-01-01T00:00:02.000Z"];
    const clock = times.values();
    const { event } = createRecorder({ adapter: "app", now: () => clock.next().value });
    const given = ["2030-01-01T00:00:00.000Z", "2020-01-01T00:00:00.000Z"];
    const stamps = [undefined, ...given, undefined, undefined].map((occurred_at) => event({ ...input, occurred_at }));
    expect(stamps.map(({ occurred_at }) => occurred_at)).to.eql([times[0], ...given, times[0], times[2]]);
  });

  it("tags every operation from HAIA_TRACE_TAGS, under the event's own tags", () => {
    const errors: Error[] = [];
    process.env.HAIA_TRACE_TAGS = "team=ops, agent = scout,oops,sum=a=b,";
    const { event } = createRecorder({ adapter: "app", onError: (error) => errors.push(error) });
    const untagged = createRecorder({ adapter: "app", tags: {} });
    delete process.env.HAIA_TRACE_TAGS;
    const payloadOf = (payload) => event({ ...input, context_id: "c", payload: Object.freeze(payload) }).payload;
    expect(payloadOf({ n: 1, tags: { team: "dev" } })).to.eql({
      n: 1,
      tags: { team: "dev", agent: "scout", sum: "a=b" },
    });
    expect(payloadOf({ tags: ["mine"] })).to.eql({ tags: ["mine"] });
    expect([event(input).payload, untagged.event({ ...input, context_id: "c" }).payload]).to.eql([{}, {}]);
    expect(errors.join()).to.include("entry 3 of HAIA_TRACE_TAGS");
  });

  it("by default gives unique ids and the present time", () => {
    const { event } = createRecorder({ adapter: "app" });
    const [first, second] = [event(input), event(input)];
    expect(first.event_id).not.to.equal(second.event_id);
    expect(Date.parse(first.occurred_at)).to.be.closeTo(Date.now(), 60_000);
  });

  it("turns a time that names its zone into UTC milliseconds", () => {
    const { event } = createRecorder({ adapter: "app" });
    for (const occurred_at of ["2028-02-29T01:30:00+02:00", "2028-02-28 23:30:00.000999Z", "2028-02-28T18:30-0500"]) {
      expect(event({ ...input, occurred_at }).occurred_at).to.equal("2028-02-28T23:30:00.000Z");
    }
    expect(() => event({ ...input, occurred_at: "2026-01-01T00:00:00" })).to.throw(/no time zone/);
    expect(() => event({ ...input, occurred_at: "2026-02-30T00:00:00Z" })).to.throw(/not a time that exists/);
  });

  it("record returns the sink's verdict", () => {
    for (const verdict of [true, false]) {
      expect(createRecorder({ adapter: "app", writer: { write: () => verdict, close() {} } }).record(input)).to.equal(
        verdict,
      );
    }
  });

  it("record reports a bad time or a sink that throws, and does not throw", () => {
    const errors = [];
    const writer = { write: () => expect.fail("sink broke"), close() {} };
    const { record } = createRecorder({ adapter: "app", writer, onError: (error) => errors.push(error.message) });
    expect([record(input), record({ ...input, occurred_at: "yesterday" })]).to.eql([false, false]);
    expect(errors.join()).to.match(/sink broke.*yesterday/);
  });

  it("record without a writer names the fix", () => {
    expect(() => createRecorder({ adapter: "app" }).record(input)).to.throw(TypeError, /writer/);
  });
});

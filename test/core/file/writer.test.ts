import { appendFileSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, utimesSync } from "node:fs";
import { basename, join } from "node:path";
import { expect } from "chai";
import {
  createFileEventReader,
  createFileEventWriter,
  createRunEventWriter,
  listRunFiles,
  readLatestRun,
  runIdFromPath,
} from "haia-trace/file";
import { runExample } from "../../support/docs.js";
import { event, ndjson } from "../../support/events.js";
import { tempDir } from "../../support/folders.js";

function watchedWriter(path = join(tempDir(), "events/run.ndjson")) {
  const errors = [];
  return { errors, path, writer: createFileEventWriter(path, (error) => errors.push(error)) };
}

const read = (path: string) => createFileEventReader(path, { onTorn() {} }).read();

describe("the file sink", () => {
  it("gives two runs made in one millisecond different files", () => {
    const dir = tempDir();
    const paths = [1, 2].map(() => createRunEventWriter(dir, { now: () => 1721709600000 }).path);
    expect(paths.map(runIdFromPath)).to.eql(["1721709600000", "1721709600001"]);
  });

  it("works detached, makes its folder, and keeps the run private and out of git", async () => {
    const { writer, path } = watchedWriter();
    const { write, flush, close } = writer;
    const written = event("a.b");
    expect(write(written)).to.equal(true);
    expect(read(path)).to.eql([written]);
    await flush();
    close();
    expect(statSync(path).mode & 0o777).to.equal(0o600);
    expect(readFileSync(join(path, "../.gitignore"), "utf8")).to.equal("*\n");
  });

  it("starts a line of its own after half a line", () => {
    const { writer, path } = watchedWriter(join(tempDir({ "run.ndjson": '{"event_id":"cut' }), "run.ndjson"));
    const events = [event("a.b"), event("a.c")];
    writer.write(events[0]);
    appendFileSync(path, '{"event_id":"cut again');
    writer.write(events[1]);
    expect(readFileSync(path, "utf8").split("\n")).to.have.length(5);
    expect(read(path)).to.eql(events);
  });

  const losses = {
    deleted: (path) => rmSync(path),
    rotated: (path) => renameSync(path, `${path}.1`),
    replaced: (path) => {
      rmSync(path);
      appendFileSync(path, "");
    },
    "removed with its folder": (path) => rmSync(join(path, ".."), { recursive: true }),
  };
  for (const [loss, lose] of Object.entries(losses)) {
    it(`reports a run that was ${loss}, and goes on in a new file`, async () => {
      const { writer, path, errors } = watchedWriter();
      writer.write(event("a.before"));
      lose(path);
      const after = event("a.after");
      expect(writer.write(after)).to.equal(true);
      expect(read(path)).to.eql([after]);
      expect(errors.map(({ code }) => code)).to.eql(["file_replaced"]);
      expect([await writer.sync(), await writer.sync()]).to.eql([false, true]);
    });
  }

  it("writes each event once when a run is rotated in the middle of a long burst", () => {
    const { writer, path, errors } = watchedWriter();
    const events = Array.from({ length: 2000 }, () => event("a.b"));
    for (const [at, item] of events.entries()) {
      if (at === 1997) renameSync(path, `${path}.1`);
      writer.write(item);
    }
    expect([read(`${path}.1`), read(path)]).to.eql([events.slice(0, -3), events.slice(-3)]);
    expect(errors.map(({ code }) => code)).to.eql(["file_replaced"]);
  });

  it("refuses alone an event that a reader would refuse", () => {
    const { writer, path, errors } = watchedWriter();
    const cycle = {};
    cycle.self = cycle;
    const deep = JSON.parse(`${'{"a":'.repeat(64)}1${"}".repeat(64)}`);
    const payloads = [cycle, { text: "é".repeat(600_000) }, deep, [], { amount: 2n ** 100n }];
    expect(payloads.map((payload) => writer.write({ ...event("a.b"), payload }))).to.eql([
      false,
      false,
      false,
      false,
      true,
    ]);
    expect(errors.map(({ code }) => code)).to.eql(["invalid_event", "over_limit", "over_limit", "invalid_event"]);
    expect(read(path).map(({ payload }) => payload)).to.eql([{ amount: String(2n ** 100n) }]);
  });

  it("reports a standing fault once, and records again when it clears", () => {
    const dir = tempDir({ events: "a file in the way" });
    const { writer, path, errors } = watchedWriter(join(dir, "events/run.ndjson"));
    expect([1, 2, 3].map(() => writer.write(event("a.b")))).to.eql([false, false, false]);
    expect(errors).to.have.length(1);
    rmSync(join(dir, "events"));
    expect(writer.write(event("a.b"))).to.equal(true);
    expect(read(path)).to.have.length(1);
  });

  it("with no onError, reports a full disk once on stderr", async () => {
    const { stdout, stderr } = await runExample(`
      import { createRecorder } from "haia-trace";
      import { createFileEventWriter } from "haia-trace/file";
      const { record } = createRecorder({ adapter: "app", writer: createFileEventWriter("/dev/full") });
      console.log([1, 2, 3].map(() => record({ event_type: "a.b", payload: {} })).join());`);
    expect(stdout).to.equal("false,false,false\n");
    expect(stderr).to.match(/^haia-trace: cannot write \/dev\/full: ENOSPC[^\n]*\n$/);
  });

  it("refuses a write after close, and survives a handler that throws", () => {
    const writer = createRunEventWriter(tempDir(), { onError: () => expect.fail("handler broke") });
    writer.close();
    expect(writer.write(event("a.b"))).to.equal(false);
  });

  it("throws for a missing folder argument", () => {
    expect(() => createRunEventWriter()).to.throw(TypeError, /needs a folder/);
  });
});

describe("finding runs", () => {
  it("orders them by the time in the name, else the file's time", () => {
    const latest = event("a.b");
    const dir = tempDir({
      "999.ndjson": "",
      "1700000000000.jsonl": "",
      "webhooks.ndjson": "",
      "1800000000000.ndjson": ndjson([latest]),
      "notes.txt": "",
    });
    mkdirSync(join(dir, "folder.ndjson"));
    utimesSync(join(dir, "webhooks.ndjson"), 1750000000, 1750000000);
    expect(listRunFiles(dir).map((path) => basename(path))).to.eql([
      "999.ndjson",
      "1700000000000.jsonl",
      "webhooks.ndjson",
      "1800000000000.ndjson",
    ]);
    expect(readLatestRun(dir).read()).to.eql([latest]);
  });

  it("finds none in a folder that does not exist", () => {
    expect(readLatestRun(join(tempDir(), "nowhere"))).to.equal(null);
  });
});

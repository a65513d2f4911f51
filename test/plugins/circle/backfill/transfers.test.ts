import { randomUUID } from "node:crypto";
import { expect } from "chai";
import { cli } from "../../../support/cli.js";
import { filesIn, tempDir } from "../../../support/folders.js";
import { randomHex, transaction } from "../deliveries.js";
import { API_KEY, recordIn, serveTransactions, stopServers, totalsIn } from "../servers.js";

const fetched = (id: string, state: string, fields = {}) => ({
  ...transaction(id, state, { txHash: randomHex(32) }).notification,
  transactionType: "OUTBOUND",
  createDate: "2026-12-01T09:00:00Z",
  ...fields,
});

async function backfill(cwd: string, apiUrl: string, args: string[] = [], key = API_KEY) {
  const command = ["circle", "backfill", "--json", "--api-url", apiUrl, ...args];
  const { status, stdout, stderr } = await cli(command, { cwd, env: { CIRCLE_API_KEY: key } });
  expect(stdout + stderr).not.to.match(/made:up|127\.0\.0\.1/);
  expect(stdout, stderr).not.to.equal("");
  return { status, ...JSON.parse(stdout) };
}

describe("circle backfill, of transfers from a stand-in for Circle's API", () => {
  afterEach(stopServers);

  it("asks only about open transfers, and counts a late webhook once", async () => {
    const [lands, fails, waits, done] = Array.from({ length: 4 }, () => randomUUID());
    const open = [lands, fails, waits].map((id) => transaction(id, "SENT"));
    const cwd = await recordIn(tempDir(), [...open, transaction(done, "COMPLETE")]);
    const api = await serveTransactions([fetched(lands, "COMPLETE"), fetched(fails, "FAILED"), fetched(waits, "SENT")]);
    const { status, operations } = await backfill(cwd, api.url);
    expect(status).to.equal(0);
    expect(operations.map(({ operation, after, events_added }) => [operation, after.state, events_added])).to.eql([
      [lands, "paid", 1],
      [fails, "not_paid", 1],
      [waits, "unknown", 0],
    ]);
    expect(api.requests).to.eql([lands, fails, waits].map((id) => `/v1/w3s/transactions/${id}`));

    await recordIn(cwd, [transaction(lands, "COMPLETE")], "late");
    expect(await totalsIn(cwd)).to.eql(["out not_paid 1.25", "out paid 2.5", "out unknown 1.25"]);
    expect(JSON.stringify(filesIn(cwd))).not.to.include(API_KEY);
  });

  it("pages through the list to find transfers that no webhook named", async () => {
    const listed = [
      ...Array.from({ length: 7 }, () => fetched(randomUUID(), "COMPLETE")),
      fetched(randomUUID(), "COMPLETE", { transactionType: "INBOUND", amounts: ["1000"] }),
      fetched(randomUUID(), "COMPLETE", { operation: "CONTRACT_EXECUTION" }),
      fetched(randomUUID(), "COMPLETE", { createDate: "2026-11-30T23:59:59Z" }),
    ];
    const cwd = await recordIn(tempDir(), [transaction(listed[0].id, "COMPLETE")]);
    const { url } = await serveTransactions(listed);
    const { operations, listing } = await backfill(cwd, url, ["--since", "2026-12-01"]);
    expect([operations.length, listing.transfers, listing.checked]).to.eql([7, 8, true]);
    expect((await backfill(cwd, url, ["--since", "2026-12-01"])).operations).to.eql([]);
    expect(await totalsIn(cwd)).to.eql(["in paid 1000", "out paid 8.75"]);
  });

  it("says why it could not check a transfer, and goes on to the next", async () => {
    const json = (value) => (response) => response.end(JSON.stringify({ data: { transaction: value } }));
    const troubles = [
      ["does not know it", (response) => response.writeHead(404).end(API_KEY)],
      ["malformed", (response) => response.end("<html>")],
      ["malformed", (response, id) => json(fetched(id, "COMPLETE", { transactionType: undefined }))(response)],
      ["another transaction", json(fetched(randomUUID(), "COMPLETE"))],
      ["answered 302", (response) => response.writeHead(302, { location: "/elsewhere" }).end()],
      ["kept answering 503", (response) => response.writeHead(503, { "retry-after": "0" }).end()],
    ].map(([reason, answer]) => ({ id: randomUUID(), reason, answer }));
    const limited = randomUUID();
    let refusals = 2;
    const api = await serveTransactions([fetched(limited, "COMPLETE")], (id, response) => {
      if (id === limited) return refusals-- > 0 && response.writeHead(429, { "retry-after": "0" }).end();
      return troubles.find((trouble) => trouble.id === id).answer(response, id);
    });
    const ids = [...troubles.map(({ id }) => id), limited];
    const cwd = await recordIn(
      tempDir(),
      ids.map((id) => transaction(id, "SENT")),
    );
    const { status, operations } = await backfill(cwd, api.url);
    expect(status).to.equal(1);
    for (const [at, { reason }] of troubles.entries()) expect(operations[at].reason).to.include(reason);
    expect(await totalsIn(cwd)).to.eql(["out paid 1.25", "out unknown 7.5"]);
  });

  it("asks once with a wrong key, and not at all with none", async () => {
    const cwd = await recordIn(tempDir(), [transaction(randomUUID(), "SENT"), transaction(randomUUID(), "SENT")]);
    const api = await serveTransactions([]);
    for (const key of ["wrong:made:up", ""]) {
      const { status, operations, listing } = await backfill(cwd, api.url, ["--since", "2026-12-01"], key);
      expect([status, operations.length, api.requests.length]).to.eql([1, 2, 1]);
      for (const { reason } of [...operations, listing]) expect(reason).to.include("CIRCLE_API_KEY");
    }
  });
});

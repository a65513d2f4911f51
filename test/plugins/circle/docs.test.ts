import { expect } from "chai";
import { appDir, codeBlocks, runExample, runShell } from "../../support/docs.js";
import { circle, escrow, SUBSCRIPTION, transaction } from "./deliveries.js";
import { API_KEY, listen, post, receiptsIn, serveKeys, serveTransactions, stopServers } from "./servers.js";

const PAGE = "docs/circle.md";

describe(PAGE, () => {
  const [listenCommand, tryCommands, backfillCommand, joinCommand] = codeBlocks(PAGE, "sh");
  const [handlerModule, expressRoute, fetchRoute, appEvents] = codeBlocks(PAGE, "js");
  afterEach(stopServers);

  it("can be tried with no Circle account", async () => {
    const cwd = appDir();
    const { url } = await listen(cwd, listenCommand.trim().split(" ").slice(3));
    const { stdout } = await runShell(tryCommands.replace(/trigger \S+/g, `$& --url ${url}`), { cwd });
    expect(stdout).to.include("1.25 test USDC  PAID").and.include("3 test USDC  HELD");
  });

  it("backfills a transfer that no webhook named", async () => {
    const { notification } = transaction("t1", "COMPLETE");
    const listed = { ...notification, transactionType: "OUTBOUND", createDate: notification.updateDate };
    const { url } = await serveTransactions([listed]);
    const options = { cwd: appDir(), env: { CIRCLE_API_KEY: API_KEY, ARC_RPC: url } };
    const { stdout } = await runShell(`${backfillCommand.trim()} --api-url ${url}`, options);
    expect(stdout).to.include("t1  no receipt -> full, paid");
  });

  const drivers = {
    Express: `${expressRoute}
      const server = app.listen(0, "127.0.0.1");
      await new Promise((resolve) => server.on("listening", resolve));
      const url = "http://127.0.0.1:" + server.address().port + "/webhooks/circle";
      for (const init of JSON.parse(process.env.REQUESTS)) console.log((await fetch(url, init)).status);
      server.close().closeAllConnections();`,
    "fetch-style": `${fetchRoute}
      for (const init of JSON.parse(process.env.REQUESTS)) {
        console.log((await { HEAD, POST }[init.method](new Request("http://127.0.0.1/", init))).status);
      }`,
  };
  for (const [name, code] of Object.entries(drivers)) {
    it(`records through the ${name} route`, async () => {
      const cwd = appDir({ "circle-handler.mjs": handlerModule });
      const body = JSON.stringify(transaction("t1", "COMPLETE"), null, 2);
      const signed = { method: "POST", body, headers: circle.headersFor(body) };
      const env = {
        CIRCLE_API_KEY: API_KEY,
        CIRCLE_API_URL: (await serveKeys()).url,
        CIRCLE_SUBSCRIPTION_ID: SUBSCRIPTION,
        REQUESTS: JSON.stringify([{ method: "HEAD" }, signed, { ...signed, body: `${body} ` }, { method: "POST" }]),
      };
      expect((await runExample(code, { cwd, env })).stdout).to.equal("200\n200\n400\n400\n");
      expect((await receiptsIn(cwd)).get("t1").money).to.include({ state: "paid", verified: true });
    });
  }

  it("joins an app's own events to Circle's", async () => {
    const [cwd, at] = [appDir(), escrow(/0x\w{40}/.exec(appEvents)[0])];
    const { url } = await listen(cwd);
    for (const delivery of [at.deposit(100), at.withdrawal(100)]) await post(url, delivery);
    await runExample(appEvents, { cwd });
    await runShell(joinCommand, { cwd });
    const { stages } = (await receiptsIn(cwd)).get(at.id);
    expect(stages.map(({ events }) => events.length)).to.eql([1, 1, 1, 0, 1, 1]);
  });
});

import { once } from "node:events";
import { createServer } from "node:http";
import { expect } from "chai";
import { launch, PROGRAMS, Tab } from "../page/browser.js";
import { cliJson } from "../support/cli.js";
import { skipWithout } from "../support/postgres.js";
import { eventually, newSite, payment, startServe } from "./support.js";

describe("serve in a browser", () => {
  it("signs in by the link or a key, closes a finding, and is of no use to another site", async function () {
    skipWithout("Chromium", PROGRAMS.Chromium, this);
    const site = await newSite("SQLite", this);
    const [server, browser] = await Promise.all([startServe(site), launch("Chromium")]);
    const other = createServer((_request, response) => response.end("<p>Another site")).listen(0, "127.0.0.1");
    await once(other, "listening");
    try {
      await server.send(payment("lost"));
      const openFindings = async () => (await server.get("/v1/findings")).findings;
      const [{ id }] = await openFindings();
      const tab = await Tab.open(browser, server.url, server.link.slice(server.url.length));
      expect(await tab.text("main")).to.contain("Outcome unknown");

      // Another port of the same host is sent the cookie, so this is the hardest case.
      await tab.page.goto(`http://127.0.0.1:${other.address().port}/`);
      const outcome = await tab.page.evaluate(`Promise.allSettled([
        fetch("${server.url}/v1/findings/${id}/ack", { method: "POST", mode: "no-cors", credentials: "include" }),
        fetch("${server.url}/v1/report", { credentials: "include" }),
      ]).then(([, reading]) => reading.status)`);
      expect(outcome).to.equal("rejected");
      expect(await openFindings()).to.have.length(1);

      await tab.page.goto(server.url);
      await tab.drawn();
      await tab.click(".acknowledge button");
      await eventually("the finding to close", async () => (await openFindings()).length === 0);

      const reader = await cliJson(["key", "create", "--scope", "read", ...site.flags]);
      const stranger = await (await browser.createBrowserContext()).newPage();
      await stranger.goto(server.link);
      await stranger.type("#key", reader.key);
      await Promise.all([stranger.waitForSelector('main[aria-busy="false"]'), stranger.click("button")]);
      expect(await stranger.$("body.can-acknowledge")).to.equal(null);
      await cliJson(["key", "revoke", reader.key, ...site.flags]);
      expect((await stranger.reload()).status()).to.equal(401);
    } finally {
      other.close();
      await browser.close();
      await server.stop();
    }
  });
});

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect } from "chai";
import { openBook } from "haia-trace/book";
import { cliJson } from "../support/cli.js";
import { appDir, codeBlocks, runShell } from "../support/docs.js";
import { freePort, freshDatabase, needsPostgres, POSTGRES_BIN } from "../support/postgres.js";
import { payment } from "./support.js";

describe("the docs of serve", () => {
  it("serve.md: the first example collects an event", async () => {
    const port = String(await freePort());
    const onPort = (code: string) => code.replaceAll("4141", port);
    const [start, ask] = codeBlocks("docs/serve.md", "sh").map(onPort);
    const cwd = appDir({ "agent.mjs": onPort(codeBlocks("docs/serve.md", "js")[0]) });
    const script = `${start.trim()} --port ${port} &
      trap "kill $!" EXIT
      for try in $(seq 500); do curl -fs http://127.0.0.1:${port}/healthz && break; sleep 0.1; done
      node agent.mjs
      ${ask}
      haia-trace book export`;
    const { stdout } = await runShell(script, { cwd });
    expect(stdout).to.contain("/sign-in?token=").and.contain('"totals"').and.contain('"agent":"researcher"');
  });

  it("production.md: a book moves to PostgreSQL, is restored from a dump, and answers through its views", async function () {
    needsPostgres(this);
    const [cwd, moved, restored] = [appDir(), await freshDatabase(), await freshDatabase()];
    const book = await openBook(join(cwd, ".trace"));
    await book.append("run", [...payment(), ...payment(), ...payment("lost"), ...payment("lost")]);
    const [{ id }] = (await cliJson(["report"], { cwd })).findings;
    await book.write((writer) => writer.acknowledge([id]));
    const before = await cliJson(["report"], { cwd });

    await runShell(codeBlocks("docs/production.md", "sh")[0], { cwd, env: { NEW_DATABASE: moved } });
    const input = execFileSync(join(POSTGRES_BIN, "pg_dump"), ["-Fc", moved]);
    execFileSync(join(POSTGRES_BIN, "pg_restore"), ["-d", restored], { input });
    expect(await cliJson(["report", "--database", restored], { cwd })).to.eql(before);

    for (const each of [book, await openBook(restored, { dir: cwd })]) {
      const all = (query: string) => each.read(({ sql }) => sql.all(query));
      const spent = await all(codeBlocks("docs/production.md", "sql")[0].replace("test = 0", "test = 1"));
      expect(spent.map((row) => ({ ...row }))).to.eql([
        { host: "api.example.com", symbol: "USDC", network: "eip155:84532", spent: 0.02 },
      ]);
      expect((await all("SELECT is_open FROM findings ORDER BY 1")).map(({ is_open }) => is_open)).to.eql([0, 1]);
      await each.close();
    }
  });
});

import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "chai";
import type { Database } from "../../book/src/sql/database.js";
import { openPostgres } from "../../book/src/sql/postgres.js";
import { freshDatabase, needsPostgres, POSTGRES_PASSWORD, sharedPostgres } from "../support/postgres.js";

const failureOf = (work: Promise<unknown>) => work.then(() => "it did not fail", String);

describe("the PostgreSQL driver", () => {
  let url: string;
  let one: Database;
  let other: Database;
  const all = (text: string, ...parameters) => one.read((sql) => sql.all(text, ...parameters));

  before(async function () {
    needsPostgres(this);
    url = await freshDatabase();
    [one, other] = await Promise.all([openPostgres(url), openPostgres(url)]);
    await one.write((sql) => sql.script('CREATE TABLE t (id TEXT COLLATE "C" PRIMARY KEY, n BIGINT, b BYTEA)'));
  });
  beforeEach(() => one.write((sql) => sql.run("DELETE FROM t")));
  after(() => Promise.all([one?.close(), other?.close()]));

  it("gives back any text, integer and bytes, in bytewise order", async () => {
    const ids = ["", "\0", "\x01", "\x01\x02", '"{a,b}\\', "NULL", "é😀"];
    const rows = ids.map((id, index) => [id, 2 ** 53 - 1 - index, index ? Uint8Array.of(0, index, 255) : null]);
    await one.write((sql) => sql.insert("t", ["id", "n", "b"], rows));
    const found = await all("SELECT * FROM t WHERE id IN (?) ORDER BY id", ids);
    expect(found.map(({ id, n, b }) => [id, n, b && Uint8Array.from(b)])).to.deep.equal(rows);
  });

  it("takes lists of any length, and leaves a quoted ? alone", async () => {
    const numbers = Array.from({ length: 70_000 }, (_, index) => index);
    const rows = numbers.slice(0, 6000).map((n) => [`${n}`, n]);
    await one.write((sql) => sql.insert("t", ["id", "n"], rows));
    const count = "SELECT '?' AS mark, count(*) AS n, sum(n) AS sum FROM t WHERE n IN (?) AND n >= ?";
    expect(await all(count, numbers, 5998)).to.deep.equal([{ mark: "?", n: 2, sum: 11_997 }]);
    expect(await all(count, [], 0)).to.deep.equal([{ mark: "?", n: 0, sum: null }]);
  });

  it("lets the last of two rows with one key win", async () => {
    const rows = [1, 2].map((n) => ["a", n]);
    await one.write((sql) => sql.insert("t", ["id", "n"], rows, "ON CONFLICT (id) DO UPDATE SET n = excluded.n"));
    expect(await all("SELECT n FROM t")).to.deep.equal([{ n: 2 }]);
  });

  it("adds amounts exactly", async () => {
    const sum = "SELECT exact_sum(a) AS sum FROM (VALUES (?), ('0.75'), ('0.25'), (NULL)) AS amounts (a)";
    expect(await all(sum, `${2n ** 128n}`)).to.deep.equal([{ sum: `${2n ** 128n + 1n}` }]);
  });

  it("makes writers take turns, while a reader keeps its moment", async () => {
    const addNext = (database: Database) =>
      database.write(async (sql) => {
        const [{ n }] = await sql.all("SELECT count(*) AS n FROM t");
        await sleep(5);
        await sql.run("INSERT INTO t (id) VALUES (?)", `${n}`);
      });
    await one.read(async (sql) => {
      await sql.all("SELECT * FROM t");
      await Promise.all([one, other, one, other].map(addNext));
      expect(await sql.all("SELECT * FROM t")).to.deep.equal([]);
    });
    expect(await all("SELECT * FROM t")).to.have.length(4);
  });

  it("does not call a write done when a failed statement undid it", async () => {
    const writing = one.write(async (sql) => {
      await sql.run("INSERT INTO t (id) VALUES ('a')");
      await sql.run("INSERT INTO t (id) VALUES ('a')").catch(() => {});
    });
    expect(await failureOf(writing)).to.contain("rolled back");
  });

  it("goes on after the server restarts, with what was committed", async () => {
    await one.write((sql) => sql.run("INSERT INTO t (id) VALUES ('kept')"));
    const server = await sharedPostgres();
    const interrupted = one.write(async (sql) => {
      await sql.run("INSERT INTO t (id) VALUES ('undone')");
      server.stop();
    });
    const failure = await failureOf(interrupted);
    await server.start();
    expect(failure).to.contain(`PostgreSQL at ${one.label}`);
    expect(await other.write((sql) => sql.all("SELECT id FROM t"))).to.deep.equal([{ id: "kept" }]);
    expect(await all("SELECT id FROM t")).to.deep.equal([{ id: "kept" }]);
  });

  it("never shows the password", async () => {
    expect(one.label).to.equal(url.replace(`:${POSTGRES_PASSWORD}`, ""));
    for (const password of ["hunter2", "12/hunter2", "12#hunter2", "12?hunter2", "x/hunter2", "a@hunter2"]) {
      const failure = await failureOf(openPostgres(url.replace(POSTGRES_PASSWORD, password)));
      expect(failure)
        .to.match(/authentication failed|must have the form/)
        .and.not.contain("hunter2");
    }
  });
});

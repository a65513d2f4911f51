// The yardstick for `serve`: parses each batch and inserts its events as lines, synced before the answer.
// Usage: node bare-collector.js FILE|POSTGRES_URL
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { openPostgres } from "../book/dist/sql/postgres.js";
import { openSqlite } from "../book/dist/sql/sqlite.js";

const place = process.argv[2];
const database = place.startsWith("postgres://") ? await openPostgres(place) : openSqlite(place);
await database.write((sql) => sql.script("CREATE TABLE lines (line TEXT)"));

const server = createServer(async (request, response) => {
  const rows = JSON.parse(await text(request)).events.map((event) => [JSON.stringify(event)]);
  await database.write((sql) => sql.insert("lines", ["line"], rows));
  response.end(JSON.stringify({ accepted: rows.length, duplicates: 0, rejections: [] }));
});
server.listen(0, "127.0.0.1", () => console.log(JSON.stringify({ url: `http://127.0.0.1:${server.address().port}` })));

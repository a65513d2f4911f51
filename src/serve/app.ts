import type { Book } from "@haia-trace/book";
import { isRecord } from "@haia-trace/core/adapter";
import type { HttpBindings } from "@hono/node-server";
import { Hono } from "hono";
import { livePage, pageDataHeaders } from "../page/index.js";
import { findingJson } from "../report/json.js";
import { authorize, type Exchange } from "./access.js";
import { readSmallBody } from "./body.js";
import { createIngest } from "./ingest.js";
import { logFault } from "./log.js";
import type { Question, Questions } from "./questions.js";
import { overloaded, Refusal, refusalOf } from "./refusal.js";
import { signInByKey, signInByLink, signInForm } from "./sign-in.js";

type App = Hono<{ Bindings: HttpBindings }>;

const MOST_REQUESTS_AT_ONCE = 1000;
const HEALTH_TIMEOUT_MS = 3000;
const JSON_HEADERS = { "content-type": "application/json" };
const METRICS_HEADERS = { "content-type": "text/plain; version=0.0.4; charset=utf-8" };

export function createApp(book: Book, questions: Questions): App {
  const { database } = book;
  const ingest = createIngest(book);
  const app: App = new Hono();

  async function answer(
    exchange: Exchange,
    topic: Question["topic"],
    headers?: Record<string, string>,
  ): Promise<Response> {
    await authorize(database, exchange, "read");
    if (!headers) throw new Refusal(404, "the page has no such data");
    const query = new URL(exchange.req.url).search.slice(1);
    const body = await questions.ask({ topic, subject: exchange.req.param("subject") ?? "", query });
    // A copy, since the server writes the length into what it is given.
    return new Response(body, { headers: { ...headers } });
  }

  app.use(limitRequests());
  // In a route, a bare colon would begin a parameter.
  app.post("/v1/:route{events(?::|%3[Aa])batch}", async (exchange) =>
    exchange.json(await ingest(exchange, await authorize(database, exchange, "ingest"))),
  );
  app.get("/", (exchange) => showPage(book, exchange));
  app.get("/page/:subject", (exchange) => answer(exchange, "page", pageDataHeaders(exchange.req.param("subject"))));
  app.get("/v1/report", (exchange) => answer(exchange, "report", JSON_HEADERS));
  app.get("/v1/findings", (exchange) => answer(exchange, "findings", JSON_HEADERS));
  app.get("/v1/receipts/:subject{.+}", (exchange) => answer(exchange, "receipts", JSON_HEADERS));
  app.post("/v1/findings/:id/ack", (exchange) => acknowledge(book, exchange, exchange.req.param("id")));
  app.get("/metrics", (exchange) => answer(exchange, "metrics", METRICS_HEADERS));
  app.get("/healthz", (exchange) => checkHealth(book, exchange));
  app.get("/sign-in", (exchange) => signInByLink(database, exchange));
  app.post("/sign-in", (exchange) => signInByKey(database, exchange));
  app.notFound((exchange) => refuse(new Refusal(404, "there is no such route"), exchange));
  return app.onError(refuse);
}

function limitRequests(): (exchange: Exchange, next: () => Promise<void>) => Promise<void> {
  let underWay = 0;
  return async (_exchange, next) => {
    if (underWay >= MOST_REQUESTS_AT_ONCE) throw overloaded();
    underWay++;
    await next().finally(() => underWay--);
  };
}

function refuse(error: unknown, exchange: Exchange): Response {
  const refusal = refusalOf(error);
  if (refusal.cause) logFault(`a request failed: ${refusal.cause}`);
  if (refusal.status === 401) exchange.header("www-authenticate", "Bearer");
  if (refusal.status === 429 || refusal.status === 503)
    exchange.header("retry-after", refusal.status === 429 ? "1" : "3");
  return exchange.json(refusal.toJSON(), refusal.status);
}

async function showPage({ database }: Book, exchange: Exchange): Promise<Response> {
  try {
    const { scope } = await authorize(database, exchange, "read");
    const { html, contentSecurityPolicy } = livePage({ canAcknowledge: scope === "admin" });
    return exchange.html(html, 200, { "content-security-policy": contentSecurityPolicy });
  } catch (error) {
    if (error instanceof Refusal && error.status === 401) return signInForm(exchange);
    throw error;
  }
}

async function acknowledge(book: Book, exchange: Exchange, id: string): Promise<Response> {
  await authorize(book.database, exchange, "admin");
  const note = noteIn(await readSmallBody(exchange));
  const findings = await book.write((writer) => writer.acknowledge([id], note));
  return exchange.json({ findings: findings.map((finding) => findingJson(finding)) });
}

function noteIn(text: string): string | undefined {
  try {
    const body: unknown = JSON.parse(text.trim() || "{}");
    if (isRecord(body) && (body.note == null || typeof body.note === "string")) return body.note || undefined;
  } catch {
    // Refused below.
  }
  throw new Refusal(400, 'the body must be empty, or { "note": "..." }');
}

async function checkHealth({ database }: Book, exchange: Exchange): Promise<Response> {
  await new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Refusal(503, "the book does not answer")), HEALTH_TIMEOUT_MS);
    const answered = database.read((sql) => sql.all("SELECT id FROM serve_keys LIMIT 1"));
    answered.then(resolve, reject).finally(() => clearTimeout(timer));
  });
  return exchange.json({ ok: true });
}

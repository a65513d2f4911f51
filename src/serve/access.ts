import type { Database } from "@haia-trace/book";
import { KEY_HEADER } from "@haia-trace/core/cp";
import type { HttpBindings } from "@hono/node-server";
import type { Context } from "hono";
import { getCookie } from "hono/cookie";
import { findLiveKey, type Grant } from "../keys/keys.js";
import { allows, type Scope } from "../keys/scopes.js";
import { hashOf } from "../keys/secrets.js";
import { Refusal } from "./refusal.js";
import { grantOfSession } from "./sessions.js";

export type Exchange = Context<{ Bindings: HttpBindings }>;

/** Refuses a request unless its key, or its browser's session, allows `scope`. */
export async function authorize(database: Database, exchange: Exchange, scope: Scope): Promise<Grant> {
  const key =
    exchange.req.header(KEY_HEADER) ?? /^Bearer +(\S+)$/i.exec(exchange.req.header("authorization") ?? "")?.[1];
  const cookie = scope === "ingest" ? undefined : getCookie(exchange, cookieName(exchange));
  let grant: Grant | undefined;
  if (key !== undefined) {
    grant = await findLiveKey(database, "hash", hashOf(key));
  } else if (cookie !== undefined) {
    if (!isOpeningThePage(exchange)) assertOwnPage(exchange);
    grant = await grantOfSession(database, cookie);
  }
  if (!grant) {
    const fault =
      key === undefined ? `send a key in ${KEY_HEADER} or as a bearer token` : "the key is unknown or revoked";
    throw new Refusal(401, `${fault}; \`haia-trace key create --scope ${scope}\` makes one`);
  }
  if (!allows(grant.scope, scope))
    throw new Refusal(403, `this needs the scope ${scope}, and the key has ${grant.scope}`);
  return grant;
}

/** Browsers share cookies between a host's ports, so two servers on one machine each need a name of their own. */
export function cookieName({ req }: Exchange): string {
  return `haia_trace_${new URL(req.url).port || "session"}`;
}

/** SameSite is not enough: to a browser, every port of a host and every host of a domain is the same site. */
export function assertOwnPage({ req }: Exchange): void {
  const [site, origin] = [req.header("sec-fetch-site"), req.header("origin")];
  // Over plain HTTP to another machine, browsers send only Origin, and leave that out of a GET that they let nobody read.
  const isOwn = site
    ? site === "same-origin" || site === "none"
    : origin
      ? URL.canParse(origin) && new URL(origin).host === req.header("host")
      : req.method === "GET";
  if (!isOwn) throw new Refusal(403, "a signed-in browser may be used only from this server's own page");
}

/** As by a link in an alert. The site that links here cannot read what opens. */
function isOpeningThePage({ req }: Exchange): boolean {
  return req.path === "/" && req.header("sec-fetch-dest") === "document";
}

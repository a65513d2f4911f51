import type { Database } from "@haia-trace/book";
import { setCookie } from "hono/cookie";
import { findLiveKey } from "../keys/keys.js";
import { allows } from "../keys/scopes.js";
import { hashOf } from "../keys/secrets.js";
import { assertOwnPage, cookieName, type Exchange } from "./access.js";
import { readSmallBody } from "./body.js";
import { createSession, LINK_MINUTES, SESSION_SECONDS, spendLinkToken } from "./sessions.js";

const POLICY = "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'";

export async function signInByLink(database: Database, exchange: Exchange): Promise<Response> {
  const isGood = await spendLinkToken(database, exchange.req.query("token") ?? "");
  // A browser that used the link before is still signed in. Any other is shown the form.
  return isGood ? startSession(database, exchange, null) : exchange.redirect("./", 303);
}

export async function signInByKey(database: Database, exchange: Exchange): Promise<Response> {
  assertOwnPage(exchange);
  const typed = new URLSearchParams(await readSmallBody(exchange)).get("key") ?? "";
  const key = await findLiveKey(database, "hash", hashOf(typed.trim()));
  if (key && allows(key.scope, "read")) return startSession(database, exchange, key.id);
  return signInForm(exchange, "That is not a read or admin key, or it was revoked.");
}

async function startSession(database: Database, exchange: Exchange, keyId: string | null): Promise<Response> {
  const { req } = exchange;
  setCookie(exchange, cookieName(exchange), await createSession(database, keyId), {
    httpOnly: true,
    sameSite: "Lax",
    secure: /^https/.test(req.header("x-forwarded-proto") ?? req.header("origin") ?? ""),
    maxAge: SESSION_SECONDS,
  });
  return exchange.redirect("./", 303);
}

export function signInForm(exchange: Exchange, fault = ""): Response {
  const html = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Sign in to haia-trace</title>
<style>
  :root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
  body { max-width: 32rem; margin: 15vh auto; padding: 0 1rem }
  form { display: flex; gap: .5rem; align-items: center }
  input, button { font: inherit; padding: .4rem .8rem }
  input { flex: 1; min-width: 0 }
</style>
<h1>Sign in to haia-trace</h1>
<form method="post" action="sign-in">
  <label for="key">Key</label>
  <input id="key" name="key" type="password" autocomplete="current-password" required autofocus>
  <button>Sign in</button>
</form>
<p role="alert"><strong>${fault}</strong></p>
<p><code>haia-trace key create --scope read</code> makes a key. An <code>admin</code> key can also close findings.</p>
<p>The link that <code>serve</code> prints works once, within ${LINK_MINUTES} minutes.</p>
</html>
`;
  return exchange.html(html, 401, { "content-security-policy": POLICY });
}

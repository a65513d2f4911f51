import { codeOf, messageOf } from "@haia-trace/core/errors";
import { CommandError } from "@haia-trace/kit/errors";
import { Webhook } from "standardwebhooks";

export interface AlertSettings {
  url: string;
  secret?: string;
  graceMs: number;
}

/** Resolves when the endpoint has taken the alert. */
export type PostAlert = (id: string, body: string) => Promise<void>;

const TIMEOUT_MS = 10_000;
const FINDINGS_IF_TOO_LARGE = 10;

/** Throws for a wrong setting. No message repeats the URL, since Slack's is a secret. */
export function createEndpoint(settings: AlertSettings): PostAlert {
  const url = URL.canParse(settings.url) ? new URL(settings.url) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) throw new CommandError("--alert-url must be an http or https URL");
  const address = url.origin + url.pathname + url.search;
  const login = url.username || url.password ? decodeURIComponent(`${url.username}:${url.password}`) : undefined;
  const signer = settings.secret ? signerOf(settings.secret) : undefined;

  async function send(id: string, body: string): Promise<number> {
    const now = new Date();
    const headers = {
      "content-type": "application/json",
      "webhook-id": id,
      "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
      ...(signer && { "webhook-signature": signer.sign(id, now, body) }),
      ...(login && { authorization: `Basic ${Buffer.from(login).toString("base64")}` }),
    };
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    try {
      // A redirect would turn the POST into a GET, whose 200 says nothing.
      const response = await fetch(address, { method: "POST", headers, body, signal, redirect: "manual" });
      await response.body?.cancel();
      return response.status;
    } catch (error) {
      throw new Error(codeOf((error as Error).cause) ?? messageOf(error));
    }
  }

  return async (id, body) => {
    let status = await send(id, body);
    // Otherwise one storm would hold up every alert after it. The text still counts all of it.
    if (status === 413) {
      const { text, findings } = JSON.parse(body);
      status = await send(id, JSON.stringify({ text, findings: findings.slice(0, FINDINGS_IF_TOO_LARGE) }));
    }
    if (status < 200 || status > 299) throw new Error(`HTTP ${status}`);
  };
}

function signerOf(secret: string): Webhook {
  try {
    return new Webhook(secret);
  } catch {
    throw new CommandError("HAIA_TRACE_ALERT_SECRET must be base64, with or without whsec_ before it", {
      suggestion: "`openssl rand -base64 32` makes one.",
    });
  }
}

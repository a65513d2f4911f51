import { unescape as percentDecoded } from "node:querystring";
import { CommandError } from "@haia-trace/kit";
import { parseKeyPairsIntoRecord } from "@opentelemetry/core";

const TRACES_PATH = "/v1/traces";

/** There is no default: receipts go only where the user has said. Any part but the origin may hold a credential. */
export function chooseEndpoint(flag: string | undefined): URL {
  const forTraces = flag ?? (process.env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || undefined);
  const given = forTraces ?? process.env.OTEL_EXPORTER_OTLP_ENDPOINT ?? "";
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (!url || !["http:", "https:"].includes(url.protocol)) {
    throw new CommandError(given ? "the endpoint is not an http or https URL" : "--format otlp needs an endpoint", {
      suggestion: "Name an OTLP/HTTP receiver, as in --endpoint http://localhost:4318.",
    });
  }
  if (forTraces === undefined || url.pathname === "/") url.pathname = url.pathname.replace(/\/$/, "") + TRACES_PATH;
  return url;
}

/** A receiver's own words, without any credential that it may have echoed from the request. */
export function withoutCredentials(text: string, { username, password, pathname, search, searchParams }: URL): string {
  const { OTEL_EXPORTER_OTLP_HEADERS, OTEL_EXPORTER_OTLP_TRACES_HEADERS } = process.env;
  const login = [username, password].map(percentDecoded);
  const sent = [
    ...[OTEL_EXPORTER_OTLP_HEADERS, OTEL_EXPORTER_OTLP_TRACES_HEADERS].flatMap((list) =>
      Object.values(parseKeyPairsIntoRecord(list)),
    ),
    ...login,
    Buffer.from(login.join(":")).toString("base64"),
    search,
    ...searchParams.values(),
    ...pathname.replace(TRACES_PATH, "").split("/"),
  ];
  const secrets = sent.flatMap((value) => value.split(" ")).filter(Boolean);
  return secrets
    .sort((left, right) => right.length - left.length)
    .reduce((redacted, secret) => redacted.replaceAll(secret, "…"), text);
}

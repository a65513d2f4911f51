import { AxorumClient, isAxorumError, TransportError, UnexpectedResponseError } from "@axorum/client";
import { codeOf, messageOf } from "@haia-trace/core/adapter";
import { LedgerError } from "../errors.js";
import { toPlain, withoutTokens } from "../redact.js";
import type { AnswerTest } from "./answers.js";
import type { Settings } from "./config.js";

export type Send = (sdk: AxorumClient, attestation: string) => Promise<unknown>;
/** Makes one request. It gives a checked, plain answer, or throws a LedgerError. */
export type Request = <Answer>(send: Send, isAnswer: AnswerTest) => Promise<Answer>;

const LONGEST_MESSAGE = 2000;
// Each of these ends a connection before any byte of a request is written to it.
const NO_CONNECTION =
  /^(?:ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT|ERR_TLS_CERT_ALTNAME_INVALID|ERR_SSL_WRONG_VERSION_NUMBER|CERT_HAS_EXPIRED|UNABLE_TO_VERIFY_LEAF_SIGNATURE|UNABLE_TO_GET_ISSUER_CERT_LOCALLY|SELF_SIGNED_CERT_IN_CHAIN|DEPTH_ZERO_SELF_SIGNED_CERT)$/;

/** A redirect would carry the attestation to wherever it points. */
const fetchInPlace: typeof fetch = (url, init) => fetch(url, { ...init, redirect: "manual" });

/** The requests of one call, which share a deadline. */
export function requestsWithin(deadlineMs: number, settings: Settings): Request {
  const end = performance.now() + deadlineMs;
  return async <Answer>(send: Send, isAnswer: AnswerTest): Promise<Answer> => {
    const attestation = currentToken(settings);
    const timeoutMs = Math.min(settings.timeoutMs, Math.floor(end - performance.now()));
    if (timeoutMs < 1) throw new LedgerError("deadline", `the call used up its ${deadlineMs} ms`);
    try {
      const sdk = new AxorumClient({ baseUrl: settings.baseUrl, attestation, timeoutMs, fetch: fetchInPlace });
      const answer = await send(sdk, attestation);
      if (isAnswer(answer)) return toPlain(answer, attestation) as Answer;
    } catch (error) {
      // The cause is dropped on purpose: it can hold the response, and a response can echo the attestation.
      throw translate(error, attestation, settings.baseUrl);
    }
    throw new LedgerError("decode", `${settings.baseUrl} answered 200, but not as the Axorum contract describes`);
  };
}

function currentToken(settings: Settings): string {
  try {
    return settings.attestation();
  } catch (error) {
    throw new LedgerError("config", withoutTokens(messageOf(error)));
  }
}

function translate(error: unknown, token: string, baseUrl: string): LedgerError {
  const shown = (text: string): string => withoutTokens(text, token).slice(0, LONGEST_MESSAGE);
  if (error instanceof TransportError) {
    const reason = (error.cause as Error | undefined)?.cause ?? error.cause;
    const code = codeOf(reason) ?? "";
    if (NO_CONNECTION.test(code)) return new LedgerError("unreachable", `cannot connect to ${baseUrl} (${code})`);
    return new LedgerError("transport", shown(`no answer came from ${baseUrl} (${messageOf(reason)})`));
  }
  if (error instanceof UnexpectedResponseError) {
    const body = shown(error.rawBody).trim().slice(0, 200);
    const what = Number(error.status) < 400 ? "a redirect, which is never followed" : "not an Axorum answer";
    return new LedgerError(error.code, `${baseUrl} answered ${error.status}, ${what}${body && `: ${body}`}`);
  }
  if (!isAxorumError(error) || !error.body) {
    return new LedgerError("decode", `${baseUrl} answered with a body that is not the JSON of an Axorum answer`);
  }
  const { error: code, message, ...extras } = error.body;
  return new LedgerError(shown(code), shown(message), {
    status: error.status ?? undefined,
    extras: toPlain(extras, token) as Record<string, unknown>,
  });
}

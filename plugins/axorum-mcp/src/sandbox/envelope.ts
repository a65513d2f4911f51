import { isDeepStrictEqual } from "node:util";
import { parseJson, stringifyJson } from "@axorum/client";
import { isRecord, messageOf } from "@haia-trace/core/adapter";
import { isId } from "../ids.js";
import { checkIntent } from "../intent/check.js";
import type { Intent } from "../intent/contract.js";
import { wireContent } from "../intent/wire.js";
import { mapLeaves } from "../redact.js";
import { rejection } from "./rejection.js";
import { sha256 } from "./world.js";

export interface Envelope {
  agent: string;
  attestation: string;
  transaction: string;
  policy: string;
  intent: Intent;
  /** Equal for two envelopes that propose the same thing, whatever their token and pin. */
  contentHash: string;
}

export function readEnvelope(body: string): Envelope {
  const malformed = (why: string): Error => rejection(400, "invalid_envelope", `The envelope is malformed: ${why}`);
  const orMalformed = <Value>(read: () => Value): Value => {
    try {
      return read();
    } catch (error) {
      throw malformed(messageOf(error));
    }
  };
  const fields = orMalformed(() => parseJson(body));
  if (!isRecord(fields) || !isRecord(fields.action)) throw malformed("it must be an object with an action term.");
  const { agent, attestation, transaction, policy, minted_at_ms: _mintedAt, ...content } = fields;
  if (
    typeof agent !== "string" ||
    typeof attestation !== "string" ||
    !isId("txn", transaction) ||
    !isId("pol", policy)
  ) {
    throw malformed("it needs an agent, an attestation, a transaction id and a policy id.");
  }
  const flattened = { ...content, ...fields.action };
  const intent = orMalformed(() =>
    checkIntent(mapLeaves(flattened, (leaf) => (typeof leaf === "bigint" ? `${leaf}` : leaf))),
  );
  const canonical = wireContent(intent);
  if (!isDeepStrictEqual({ fulfills: [], ...canonical }, { fulfills: [], ...content })) {
    throw malformed("bindings and evidence must be present, and every integer must be a bare JSON number.");
  }
  return { agent, attestation, transaction, policy, intent, contentHash: sha256(stringifyJson(canonical)) };
}

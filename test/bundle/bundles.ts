import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/folders.js";

/** Written by the first release, and signed with a key that was then thrown away. Never regenerate them. */
export const FIXTURE = join(ROOT, "test/bundle/fixtures/v1.json");
export const FIXTURE_KEY = join(ROOT, "test/bundle/fixtures/v1.pub.pem");

export function fixture() {
  return JSON.parse(readFileSync(FIXTURE, "utf8"));
}

export function statementOf(envelope) {
  return Buffer.from(envelope.payload, "base64").toString();
}

export function withStatement(statement: string, envelope = { ...fixture(), signatures: [] }) {
  return { ...envelope, payload: Buffer.from(statement).toString("base64") };
}

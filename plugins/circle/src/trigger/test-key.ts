import { createPrivateKey, generateKeyPairSync, type KeyObject, randomUUID } from "node:crypto";
import { existsSync, linkSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { codeOf } from "@haia-trace/core/adapter";
import { makePrivateFolder } from "@haia-trace/core/file";
import { CommandError } from "@haia-trace/kit";

/** The private key that signs test deliveries. Each trace folder makes its own, so nobody else can send them. */
export function loadTestKey(dir: string): KeyObject {
  const path = join(dir, "circle", "test-key.pem");
  if (!existsSync(path)) createTestKey(path);
  const pem = readFileSync(path, "utf8").trim();
  try {
    return createPrivateKey(pem);
  } catch (cause) {
    const suggestion = "Delete it and restart the listener: a new one is made.";
    throw new CommandError(`${path} is not a private key in PEM`, { cause, suggestion });
  }
}

/** A listener and a trigger can start together. Linking a whole file lets one of them win. */
function createTestKey(path: string): void {
  makePrivateFolder(dirname(path));
  const draft = `${path}.${randomUUID()}`;
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  try {
    writeFileSync(draft, privateKey.export({ type: "pkcs8", format: "pem" }), { mode: 0o600 });
    linkSync(draft, path);
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  } finally {
    rmSync(draft, { force: true });
  }
}

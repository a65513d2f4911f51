import { messageOf } from "@haia-trace/core/adapter";
import { LedgerError } from "../errors.js";
import { withoutTokens } from "../redact.js";

export interface LedgerConfig {
  /** The service root. A trailing `/api/v1` is dropped. */
  baseUrl: string;
  agentUri: string;
  /** The token, or a function that is asked before each request, for a token that is renewed. */
  attestation: string | (() => string);
  /** For each request. */
  timeoutMs?: number;
}

export interface EnvOptions {
  /** Reads AXORUM_ATTESTATION_FILE. This module has no file system of its own. */
  readFile?: (path: string) => string;
  onWarning?: (message: string) => void;
}

export interface Settings extends Required<LedgerConfig> {
  attestation: () => string;
  isSandbox: boolean;
}

type Env = Readonly<Record<string, string | undefined>>;
type Names = Record<keyof LedgerConfig, string>;

/** A reserved name, so no real agent is under it, and the only issuer that our sandbox trusts. */
export const SANDBOX_HOST = "sandbox.invalid";

const DEFAULT_TIMEOUT_MS = 30_000;
const LONGEST_TIMEOUT_MS = 3_600_000;
const OPTION_NAMES: Names = {
  baseUrl: "baseUrl",
  agentUri: "agentUri",
  attestation: "attestation",
  timeoutMs: "timeoutMs",
};

/** Checks every setting at once. No message repeats a value, since any of them could be a misplaced token. */
export function settingsOf(config: LedgerConfig, names: Names = OPTION_NAMES): Settings {
  const { agentUri, timeoutMs = DEFAULT_TIMEOUT_MS } = config;
  const attestation = (): string => checkedToken(config.attestation, names.attestation);
  const baseUrl = serviceRoot(config.baseUrl);
  const problems: string[] = [];
  const complain = (key: keyof LedgerConfig, fix: string): void => {
    problems.push(`${names[key]} ${config[key] === undefined ? "is not set" : "is not usable"}. Set it to ${fix}.`);
  };

  if (!baseUrl) {
    complain("baseUrl", "the ledger's http or https root, with no password or query, such as http://127.0.0.1:8080");
  }
  if (!/^agent:\/\/[^\s/]+\/\S+$/.test(agentUri) || withoutTokens(agentUri) !== agentUri) {
    complain("agentUri", "the agent to act as, such as agent://example.com/agent/clerk_01h455vb4pex5vsknk084sn02q");
  }
  if (!Number.isInteger(timeoutMs) || timeoutMs < 1 || timeoutMs > LONGEST_TIMEOUT_MS) {
    complain("timeoutMs", `a whole number of milliseconds from 1 to ${LONGEST_TIMEOUT_MS}, such as 30000`);
  }
  try {
    attestation();
  } catch (error) {
    problems.push(messageOf(error));
  }
  if (!baseUrl || problems.length > 0) throw configError(problems.join("\n"));
  return { baseUrl, agentUri, attestation, timeoutMs, isSandbox: isSandboxAgent(agentUri) };
}

export function isSandboxAgent(agentUri: string): boolean {
  return agentUri.startsWith(`agent://${SANDBOX_HOST}/`);
}

/** Reads and checks the AXORUM_* variables. An empty one counts as unset. */
export function configFromEnv(env: Env, { readFile, onWarning }: EnvOptions = {}): LedgerConfig {
  const read = (name: string): string | undefined => env[`AXORUM_${name}`]?.trim() || undefined;
  const [file, timeout] = [read("ATTESTATION_FILE"), read("TIMEOUT_MS")];
  if (read("BEARER_TOKEN")) {
    onWarning?.("AXORUM_BEARER_TOKEN is retired and ignored: the attestation is the only credential. Unset it.");
  }
  const config = {
    baseUrl: read("BASE_URL") as string,
    agentUri: read("AGENT_URI") as string,
    attestation: () => tokenFrom(read("ATTESTATION"), file, readFile),
    timeoutMs: timeout === undefined ? undefined : Number(/^\d+$/.exec(timeout)?.[0]),
  };
  return settingsOf(config, {
    baseUrl: "AXORUM_BASE_URL",
    agentUri: "AXORUM_AGENT_URI",
    attestation: file ? "The file named by AXORUM_ATTESTATION_FILE" : "AXORUM_ATTESTATION",
    timeoutMs: "AXORUM_TIMEOUT_MS",
  });
}

function tokenFrom(inline: string | undefined, file: string | undefined, readFile: EnvOptions["readFile"]): string {
  if (inline && file) {
    throw configError(
      "AXORUM_ATTESTATION and AXORUM_ATTESTATION_FILE are both set. Unset the one that you don't mean.",
    );
  }
  if (inline) return inline;
  if (!file) {
    throw configError(
      "Set AXORUM_ATTESTATION_FILE to a file that holds the agent's token, or AXORUM_ATTESTATION to it.",
    );
  }
  if (file.startsWith("v4.")) {
    throw configError("AXORUM_ATTESTATION_FILE holds a token, not a path. Move the token to a file, and name that.");
  }
  if (!readFile) throw configError("AXORUM_ATTESTATION_FILE needs a reader: call configFromEnv(env, { readFile }).");
  try {
    return readFile(file);
  } catch (error) {
    throw configError(`AXORUM_ATTESTATION_FILE cannot be read (${messageOf(error)}). Set it to the token's file.`);
  }
}

function checkedToken(source: LedgerConfig["attestation"], name: string): string {
  const token = String(typeof source === "function" ? source() : source).trim();
  if (/^v4\.public\.[\w-]+(?:\.[\w-]+)?$/.test(token)) return token;
  throw configError(
    `${name} does not hold an attestation. It needs one PASETO token (version 4, public), on one line of ` +
      "UTF-8 text with no quotes, as `agent-uri attest issue` prints it.",
  );
}

function serviceRoot(text: string): string | undefined {
  if (!URL.canParse(text) || withoutTokens(text) !== text) return undefined;
  const url = new URL(text);
  if (!/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash) return undefined;
  return url.origin + url.pathname.replace(/(?:\/api\/v1)?\/*$/, "");
}

function configError(message: string): LedgerError {
  return new LedgerError("config", withoutTokens(message));
}

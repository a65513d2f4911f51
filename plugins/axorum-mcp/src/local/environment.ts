import { messageOf } from "@haia-trace/core/adapter";
import { CommandError, warn } from "@haia-trace/kit";
import { configFromEnv, type LedgerConfig, settingsOf } from "../client/config.js";
import { withoutTokens } from "../redact.js";
import { readSmallText } from "./text-file.js";

const SIGNATURE_BYTES = 64;

/** The settings of this process, with a warning for whatever will probably fail later. */
export function readEnvironment(): LedgerConfig {
  let config: LedgerConfig;
  try {
    config = configFromEnv(process.env, { readFile: readSmallText, onWarning: warn });
  } catch (error) {
    const suggestion = "With no ledger at hand, try `haia-trace axorum sandbox` or `haia-trace mcp serve --sandbox`.";
    throw new CommandError(messageOf(error), { cause: error, ...(!process.env.AXORUM_BASE_URL && { suggestion }) });
  }
  const { baseUrl, agentUri, attestation } = settingsOf(config);
  const { agent_uri, exp } = unverifiedClaims(attestation());
  if (typeof agent_uri === "string" && agent_uri !== agentUri) {
    warn(`the attestation is for ${agent_uri}, but AXORUM_AGENT_URI is ${agentUri}. Make them agree.`);
  }
  if (Date.parse(String(exp)) < Date.now()) warn(`the attestation expired at ${exp}. Issue a new one.`);
  if (/^http:\/\/(?!(?:localhost|127(?:\.\d+){3}|\[::1\])(?:[:/]|$))/.test(baseUrl)) {
    warn("AXORUM_BASE_URL is plain http to another machine, so the attestation travels unencrypted. Prefer https.");
  }
  return config;
}

/** Good for a warning and nothing more: the ledger is the judge of a token. */
function unverifiedClaims(token: string): Record<string, unknown> {
  const signed = Buffer.from(token.split(".")[2] ?? "", "base64url");
  try {
    return { ...JSON.parse(signed.subarray(0, -SIGNATURE_BYTES).toString()) };
  } catch {
    return {};
  }
}

/** The operator's note to the model. */
export function readGuide(path: string): string {
  try {
    return withoutTokens(readSmallText(path).replace(/\r\n?/g, "\n").trim());
  } catch (error) {
    throw new CommandError(withoutTokens(`the guide cannot be read (${messageOf(error)})`), {
      suggestion: "Set --guide or AXORUM_GUIDE_FILE to a text file that lists the agent's accounts and actions.",
    });
  }
}

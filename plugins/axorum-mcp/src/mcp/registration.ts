import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import { CommandError, safeJson, shellWord } from "@haia-trace/kit";
import { readEnvironment, readGuide } from "../local/environment.js";
import { guidePathOf, type ServeChoice } from "./flags.js";

export const HOSTS = ["claude-code", "claude-desktop", "cursor"] as const;
export type Host = (typeof HOSTS)[number];

export interface Registration {
  mcpServers: Record<string, { command: string; args: string[]; env: Record<string, string> }>;
}

export const WHERE_IT_GOES: Record<Host, string> = {
  "claude-code": "Claude Code: run this.",
  "claude-desktop": "Claude Desktop: merge this into claude_desktop_config.json (Settings > Developer > Edit Config).",
  cursor: "Cursor: merge this into .cursor/mcp.json, or ~/.cursor/mcp.json for every project.",
};

/** Every path is absolute, because a host starts its servers in any folder and with a bare PATH. */
export function registrationFor(choice: ServeChoice): Registration {
  const guide = guidePathOf(choice);
  if (guide !== undefined) readGuide(guide);
  const args = [
    realpathSync(process.argv[1] as string),
    ...["mcp", "serve", "--dir", resolve(choice.dir)],
    ...(choice["templates-dir"] === undefined ? [] : ["--templates-dir", realpathSync(choice["templates-dir"])]),
    ...(choice.database ? ["--database", withNoPassword(choice.database)] : []),
    ...(choice.sandbox ? ["--sandbox"] : []),
    ...(choice.world === undefined ? [] : ["--world", realpathSync(choice.world)]),
    ...(choice["read-only"] ? ["--read-only"] : []),
    ...(guide === undefined ? [] : ["--guide", resolve(guide)]),
  ];
  const server = { command: process.execPath, args, env: choice.sandbox ? {} : ledgerVariables() };
  return { mcpServers: { [choice.sandbox ? "axorum-sandbox" : "axorum"]: server } };
}

function withNoPassword(database: string): string {
  const url = URL.canParse(database) ? new URL(database) : undefined;
  if (url && !url.password && !url.search.includes("password")) return database;
  throw new CommandError("the database must be a URL with no password, since a registration never includes one", {
    suggestion: "Put the password in ~/.pgpass.",
  });
}

function ledgerVariables(): Record<string, string> {
  const { baseUrl, agentUri, timeoutMs } = readEnvironment();
  const file = process.env.AXORUM_ATTESTATION_FILE?.trim();
  if (!file) {
    throw new CommandError("AXORUM_ATTESTATION holds the token itself, and a registration never includes one", {
      suggestion:
        "Save it in a file that only you can read, set AXORUM_ATTESTATION_FILE, and unset AXORUM_ATTESTATION.",
    });
  }
  return {
    AXORUM_BASE_URL: baseUrl,
    AXORUM_AGENT_URI: agentUri,
    AXORUM_ATTESTATION_FILE: resolve(file),
    ...(process.env.AXORUM_TIMEOUT_MS && { AXORUM_TIMEOUT_MS: String(timeoutMs) }),
  };
}

export function registrationText(host: Host, registration: Registration): string {
  if (host !== "claude-code") return safeJson(JSON.stringify(registration, null, 2));
  const words = Object.entries(registration.mcpServers).flatMap(([name, { command, args, env }]) => {
    const variables = Object.entries(env).flatMap((pair) => ["--env", pair.join("=")]);
    return ["claude", "mcp", "add", name, ...variables, "--", command, ...args];
  });
  return words.map(shellWord).join(" ");
}

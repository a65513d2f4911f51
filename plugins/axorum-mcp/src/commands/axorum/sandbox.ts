import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  jsonFlag,
  onStopSignal,
  print,
  printJson,
  safeLines,
  shellWord,
  TraceCommand,
  writeStderr,
} from "@haia-trace/kit";
import { Flags } from "@oclif/core";
import { type Sandbox, startSandbox } from "../../sandbox/sandbox.js";

export default class AxorumSandbox extends TraceCommand {
  static override summary = "Run a stand-in for the Axorum ledger, and print the environment that points at it.";
  static override description =
    "It is ours, not Axorum's: an HTTP server on loopback that keeps everything in memory and moves no real money. " +
    "It runs until you stop it.";
  static override flags = {
    world: Flags.string({ summary: "Parties, accounts, usages and rules, in YAML.", helpValue: "FILE" }),
    party: Flags.string({ summary: "The party to act for. Default: the world's first.", helpValue: "NAME" }),
    port: Flags.integer({ summary: "Default: any free port.", min: 0, max: 65535, helpValue: "N" }),
    json: jsonFlag,
  };
  static override examples = [
    "<%= config.bin %> axorum sandbox",
    "<%= config.bin %> axorum sandbox --world world.yaml --port 8080 > sandbox.env",
  ];

  async run(): Promise<void> {
    const { flags } = await this.parse(AxorumSandbox);
    const sandbox = await startSandbox(flags);
    const stopped = new Promise<unknown>(onStopSignal);
    const folder = mkdtempSync(join(tmpdir(), "haia-trace-sandbox-"));
    try {
      const env = writeEnvironment(sandbox, folder);
      const exports = Object.entries(env).map(([name, value]) => `export ${name}=${shellWord(value)}`);
      writeStderr(`${safeLines(sandbox.guide)}\n\nSet these in another terminal. Ctrl-C stops the sandbox.`);
      await (flags.json
        ? printJson({ sandbox: true, env, ...sandbox.ids })
        : print("unset AXORUM_ATTESTATION", ...exports));
      await stopped;
    } finally {
      rmSync(folder, { recursive: true, force: true });
      await sandbox.close();
    }
  }
}

function writeEnvironment({ config, guide }: Sandbox, folder: string): Record<string, string> {
  const write = (name: string, text: string): string => {
    writeFileSync(join(folder, name), `${text}\n`, { mode: 0o600 });
    return join(folder, name);
  };
  return {
    AXORUM_BASE_URL: config.baseUrl,
    AXORUM_AGENT_URI: config.agentUri,
    AXORUM_ATTESTATION_FILE: write("attestation", config.attestation),
    AXORUM_GUIDE_FILE: write("guide.txt", guide),
  };
}

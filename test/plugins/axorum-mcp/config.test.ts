import { expect } from "chai";
import { configFromEnv, createLedgerClient } from "haia-trace/axorum";
import { cli, cliJson } from "../../support/cli.js";
import { tempDir } from "../../support/folders.js";
import { REAL_AGENT } from "./support.js";

const SECRET = "c2VjcmV0LXRva2Vu";
const TOKEN = `v4.public.${SECRET}`;
const ENV = { AXORUM_BASE_URL: "http://127.0.0.1:8080", AXORUM_AGENT_URI: REAL_AGENT, AXORUM_ATTESTATION: TOKEN };

describe("Axorum settings", () => {
  const mistakes: [string, string | undefined][] = [
    ["BASE_URL", undefined],
    ["BASE_URL", "localhost:8080"],
    ["BASE_URL", `http://user:${SECRET}@127.0.0.1`],
    ["BASE_URL", `http://127.0.0.1/?key=${SECRET}`],
    ["AGENT_URI", ""],
    ["AGENT_URI", TOKEN],
    ["ATTESTATION", undefined],
    ["ATTESTATION", `${TOKEN}\nmore`],
    ["ATTESTATION", `"${TOKEN}"`],
    ["ATTESTATION_FILE", "token.txt"],
    ...["30s", "0", "1e3", "-1", "99999999999"].map((text): [string, string] => ["TIMEOUT_MS", text]),
  ];
  for (const [name, value] of mistakes) {
    it(`names AXORUM_${name} when it is ${JSON.stringify(value)}, and repeats no secret`, () => {
      expect(() => configFromEnv({ ...ENV, [`AXORUM_${name}`]: value }))
        .to.throw(`AXORUM_${name}`)
        .with.property("message")
        .that.does.not.include(SECRET);
    });
  }

  it("checks a library caller's options too", () => {
    const options = { baseUrl: ENV.AXORUM_BASE_URL, agentUri: REAL_AGENT, attestation: `${TOKEN}\nx` };
    expect(() => createLedgerClient(options)).to.throw(/^attestation does not hold/);
  });

  it("warns of the retired bearer token", () => {
    const warnings: string[] = [];
    configFromEnv({ ...ENV, AXORUM_BEARER_TOKEN: SECRET }, { onWarning: (text) => warnings.push(text) });
    expect(warnings.join()).to.include("AXORUM_BEARER_TOKEN is retired").and.not.include(SECRET);
  });

  it("stops the server with every problem at once, and does not fall back to the sandbox", async () => {
    const { status, stdout, stderr } = await cli(["mcp", "serve"]);
    expect([status, stdout]).to.eql([1, ""]);
    expect(stderr).to.match(/AXORUM_BASE_URL is not set.*\nAXORUM_AGENT_URI is not set.*\n.*AXORUM_ATTESTATION_FILE/);
  });

  it("names the cause when the token's file is unusable", async () => {
    const cwd = tempDir({ utf16: Buffer.from(`\ufeff${TOKEN}`, "utf16le"), empty: "" });
    const causes = { missing: "ENOENT", utf16: "UTF-8", empty: "does not hold", [TOKEN]: "not a path" };
    for (const [file, cause] of Object.entries(causes)) {
      const env = { ...ENV, AXORUM_ATTESTATION: "", AXORUM_ATTESTATION_FILE: file };
      const { stderr } = await cli(["axorum", "policy"], { cwd, env });
      expect(stderr).to.include("AXORUM_ATTESTATION_FILE").and.include(cause).and.not.include(SECRET);
    }
  });

  describe("mcp config", () => {
    it("passes on a database, but never its password", async () => {
      const config = (url: string) => cli(["mcp", "config", "--sandbox", "--database", url], { cwd: tempDir() });
      expect((await config("postgres://agent@127.0.0.1/book")).stdout).to.include("postgres://agent@127.0.0.1/book");
      const { status, stdout, stderr } = await config("postgres://agent:hunter2@127.0.0.1/book");
      expect([status, (stdout + stderr).includes("hunter2")]).to.eql([1, false]);
    });

    it("makes every path absolute, and leaves the token in its file", async () => {
      const cwd = tempDir({ "my token": `\ufeff${TOKEN}\r\n`, "guide.md": "Use post." });
      const env = { ...ENV, AXORUM_ATTESTATION: "", AXORUM_ATTESTATION_FILE: "my token" };
      const { axorum } = (await cliJson(["mcp", "config", "--guide", "guide.md"], { cwd, env })).mcpServers;
      expect(axorum.args.slice(1)).to.eql(["mcp", "serve", "--dir", `${cwd}/.trace`, "--guide", `${cwd}/guide.md`]);

      const { stdout } = await cli(["mcp", "config"], { cwd, env });
      expect(stdout).to.include(`--env 'AXORUM_ATTESTATION_FILE=${cwd}/my token' -- ${process.execPath} /`);
      expect(stdout).to.include("Claude Desktop").and.include("Cursor").and.not.include(SECRET);
    });

    it("refuses an inline token", async () => {
      const { status, stdout, stderr } = await cli(["mcp", "config", "cursor"], { env: ENV });
      expect([status, stdout]).to.eql([1, ""]);
      expect(stderr).to.include("set AXORUM_ATTESTATION_FILE").and.not.include(SECRET);
    });
  });
});

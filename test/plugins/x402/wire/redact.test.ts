import { createHash } from "node:crypto";
import { expect } from "chai";
import fc from "fast-check";
import { safeMessage, safeToken, safeUrl } from "../../../../plugins/x402/src/wire/redact.js";

describe("x402 redaction", () => {
  it("keeps the SDK's plain messages and codes", () => {
    for (const message of [
      "Facilitator settle request timed out after 700ms",
      "invalid_exact_evm_eip3009_not_supported",
      "permit2_allowance_required",
      "Payment creation aborted: can't spend more than $0.50",
      "FacilitatorTimeoutError",
      "UND_ERR_SOCKET",
      "No client registered for scheme: exact and network: eip155:8453",
    ]) {
      expect(safeMessage(message)).to.equal(message);
    }
  });

  it("stops at the first word that is not plain", () => {
    expect(safeMessage("HTTP request failed.\n\nURL: https://rpc.example.com/v2/abc")).to.equal("HTTP request failed.");
    expect(safeMessage('Facilitator settle failed (500): {"error":"x"}')).to.equal(
      "Facilitator settle failed (500): [redacted]",
    );
    expect(safeMessage("getaddrinfo ENOTFOUND hunter.rpc.example.com")).to.equal("getaddrinfo ENOTFOUND [redacted]");
    expect(safeMessage("invalid api key: hunter")).to.equal("invalid api key: [redacted]");
    expect(safeMessage("sent Bearer hunter today")).to.equal("sent Bearer [redacted]");
  });

  it("lets no part of a signature through, wherever it stands", () => {
    const signatures = fc.uint8Array({ minLength: 65, maxLength: 65 }).map((bytes) => Buffer.from(bytes));
    const spelling = fc.constantFrom("hex", "base64" as const);
    const property = fc.property(
      signatures,
      spelling,
      fc.nat(60),
      fc.constantFrom("", "0x", "(", "sig="),
      (bytes, encoding, words, lead) => {
        const before = "the ".repeat(words);
        expect(safeMessage(`${before}${lead}${bytes.toString(encoding)} end`)).to.match(/^(?:the )*\[redacted\]$/);
      },
    );
    fc.assert(property, { seed: 402, numRuns: 500 });
  });

  it("drops a URL's credentials, parameters, query and fragment", () => {
    expect(safeUrl("https://user:p@ss@api.example.com/a@b;jsessionid=1?key=2#3")).to.equal(
      "https://api.example.com/a@b",
    );
    expect(safeUrl("/report?hunter")).to.equal("/report");
  });

  it("keeps the code in a facilitator's answer, and nothing else of it", () => {
    const answer = '{"payer":"0xabc","invalidReason":"self_send_not_allowed","invalidMessage":"https://rpc/hunter"}';
    expect(safeMessage(`Facilitator verify failed (400): ${answer}`)).to.equal(
      "Facilitator verify failed (400): self_send_not_allowed",
    );
    expect(safeMessage('failed: {"error":"sk_live_4eC39HqLyjWDarjtT1"}')).to.equal("failed: [redacted]");
  });

  it("masks a long opaque segment of a path, and keeps resources apart", () => {
    const keys = Array.from({ length: 2000 }, (_, at) =>
      createHash("sha256").update(String(at)).digest().subarray(0, 24),
    );
    for (const encoding of ["hex", "base64url"] as const) {
      const urls = keys.map((key) => safeUrl(`https://api.example.com/v2/${key.toString(encoding).slice(0, 32)}/x`));
      for (const url of urls) expect(url).to.match(/^https:\/\/api\.example\.com\/v2\/\[redacted-[\da-f]{8}\]\/x$/);
      expect(new Set(urls).size).to.equal(keys.length);
    }
    for (const key of [
      "3f2b8c1e-9a4d-4e7b-b1c6-0d5e8f7a9b2c",
      "bot123456789:AAHdqTcvCH1vGWJxfSeofSAs0K5PALDsaw",
      "qhzvtkwmxbnrplcfgdsjyaeuoiqhzvtk",
    ]) {
      expect(safeUrl(`/${key}`)).to.include("redacted");
    }
  });

  it("keeps a path that is made of words", () => {
    for (const path of [
      "how-to-build-an-agent-in-2026",
      "getTokenBalancesByOwner",
      "report_2026-01-31.json",
      "gpt-4o-mini-transcribe",
      "San%20Francisco%2C%20CA",
    ]) {
      expect(safeUrl(`https://a1b2c3d4e5f6g7h8i9.example.com/${path}`)).to.equal(
        `https://a1b2c3d4e5f6g7h8i9.example.com/${path}`,
      );
    }
  });

  it("marks a value that it cannot keep, so that a check still sees one", () => {
    for (const value of [`0x${"ab".repeat(65)}`, {}, 0.5, "a b"]) expect(safeToken(value)).to.equal("[redacted]");
  });
});

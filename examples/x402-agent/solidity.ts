import { ok } from "node:assert";
import { readFileSync } from "node:fs";
import solc from "solc";
import type { Abi, Hex } from "viem";

export interface Contract {
  abi: Abi;
  /** The code as it stands on a chain, with no constructor. */
  code: Hex;
}

const compiled = new Map<string, Record<string, { abi: Abi; evm: { deployedBytecode: { object: string } } }>>();

export function compile(file: URL, name: string): Contract {
  if (!compiled.has(file.href)) {
    const settings = {
      optimizer: { enabled: true },
      outputSelection: { "*": { "*": ["abi", "evm.deployedBytecode.object"] } },
    };
    const input = { language: "Solidity", sources: { source: { content: readFileSync(file, "utf8") } }, settings };
    const { contracts, errors } = JSON.parse(solc.compile(JSON.stringify(input)));
    ok(contracts?.source, JSON.stringify(errors, null, 2));
    compiled.set(file.href, contracts.source);
  }
  const contract = compiled.get(file.href)?.[name];
  ok(contract, `${file.pathname} has no contract ${name}`);
  return { abi: contract.abi, code: `0x${contract.evm.deployedBytecode.object}` };
}

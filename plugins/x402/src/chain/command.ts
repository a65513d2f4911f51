import { setFlagsFromString } from "node:v8";
import { bookFlags, CommandError, jsonFlag, TraceCommand } from "@haia-trace/kit";
import { rpcFromEnvironment, withoutUrls } from "@haia-trace/kit/rpc";
import { Flags } from "@oclif/core";

export const chainFlags = {
  rpc: Flags.string({
    summary: "An EVM or Solana JSON-RPC endpoint. Repeat it for each network.",
    description:
      "With NETWORK, an endpoint that serves another chain is refused. To keep a key out of your shell's history, put the values in HAIA_TRACE_RPC, with spaces between them.",
    helpValue: "[NETWORK=]URL",
    multiple: true,
    multipleNonGreedy: true,
  }),
  confirmations: Flags.integer({
    summary: "On an EVM chain, take a block as final once it is this deep, itself included.",
    description: "By default a block is final when the node says so. A shallower block can still be undone.",
    min: 0,
    helpValue: "BLOCKS",
  }),
  ...bookFlags,
  json: jsonFlag,
};

/** A command that is given endpoints, whose URLs may hold keys. */
export abstract class ChainCommand extends TraceCommand {
  protected override async init(): Promise<void> {
    // The work waits on the network and keeps little, but left alone V8 lets its garbage grow to twice the memory.
    setFlagsFromString("--optimize-for-size");
    await super.init();
  }

  protected endpoints(given: string[] | undefined, job: string): string[] {
    const values = given ?? rpcFromEnvironment();
    if (values.length > 0) return values;
    throw new CommandError(`${job} needs an endpoint`, { suggestion: "Give --rpc URL, or set HAIA_TRACE_RPC." });
  }

  protected override async catch(error: Error): Promise<never> {
    throw withoutUrls(error);
  }
}

import { type BookFlags, bookFlags } from "@haia-trace/kit";
import { Flags, type Interfaces } from "@oclif/core";

export interface ServeChoice extends BookFlags {
  sandbox: boolean;
  world: string | undefined;
  "read-only": boolean;
  guide: string | undefined;
}

/** What `mcp serve` takes, and so what `mcp config` writes into a registration. */
export const serveFlags: Interfaces.FlagInput<ServeChoice> = {
  sandbox: Flags.boolean<boolean>({
    summary: "Use a built-in stand-in for the ledger. No settings, and no real money.",
  }),
  world: Flags.string({ summary: "The sandbox's accounts and rules.", helpValue: "FILE", dependsOn: ["sandbox"] }),
  "read-only": Flags.boolean<boolean>({ summary: "Leave out submit_intent." }),
  guide: Flags.string({
    summary: "A text file that tells the model which accounts and actions to use. Default: AXORUM_GUIDE_FILE.",
    helpValue: "FILE",
  }),
  ...bookFlags,
};

/** The variable describes the ledger of the other variables, so the sandbox passes over it. */
export function guidePathOf({ guide, sandbox }: ServeChoice): string | undefined {
  return guide ?? (sandbox ? undefined : process.env.AXORUM_GUIDE_FILE || undefined);
}

import { join } from "node:path";
import { Command, Flags, type Interfaces } from "@oclif/core";

export const dirFlag: Interfaces.OptionFlag<string> = Flags.string({
  summary: "The folder that holds events/, templates/ and the book.",
  env: "HAIA_TRACE_DIR",
  default: ".trace",
  helpValue: "DIR",
});

export const jsonFlag: Interfaces.BooleanFlag<boolean> = Flags.boolean({ summary: "Print the answer as JSON." });

export function eventsDir(dir: string): string {
  return join(dir, "events");
}

/** A command that prints through the kit. While it runs, the host sends all other output to stderr. */
export abstract class TraceCommand extends Command {
  static readonly reservesStdout: boolean = true;
}

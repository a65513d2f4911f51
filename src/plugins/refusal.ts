import { CommandError } from "@haia-trace/kit/errors";

/** An error for a hook to throw. oclif swallows one that carries no exit status of oclif's own. */
export function refusal(message: string, suggestion: string): CommandError {
  return Object.assign(new CommandError(message, { suggestion }), { oclif: { exit: 1 } });
}

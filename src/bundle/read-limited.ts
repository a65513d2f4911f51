import { createReadStream, statSync } from "node:fs";
import { CommandError } from "@haia-trace/kit";

export const MIB = 1024 * 1024;

/** A whole file, which may be a pipe and so have no size to check beforehand. */
export async function readLimited(path: string, mostMib: number): Promise<Buffer> {
  const stats = statSync(path);
  if (stats.isDirectory()) throw new CommandError(`${path} is a folder`, { suggestion: "Name a file." });
  if (stats.size <= mostMib * MIB) {
    const bytes = Buffer.concat(await createReadStream(path, { end: mostMib * MIB }).toArray());
    if (bytes.length <= mostMib * MIB) return bytes;
  }
  throw new CommandError(`${path} is over the limit of ${mostMib} MiB`, {
    suggestion: "Check that it is the right file.",
  });
}

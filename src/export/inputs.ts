import { existsSync, realpathSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { CommandError, eventsDir } from "@haia-trace/kit";
import { receiptsDir } from "../store/manifest.js";
import { Store } from "../store/store.js";
import { isFileOutput } from "./output.js";

/** Events and a signing key cannot be made again. */
export function assertNoInputIsReplaced(out: string | undefined, dir: string, key?: string): void {
  if (!isFileOutput(out) || !existsSync(out)) return;
  const real = (path: string): string => (existsSync(path) ? realpathSync(path) : resolve(path));
  const runs = new Store(dir).runs().flatMap(({ manifest }) => manifest.sources.map(({ path }) => resolve(dir, path)));
  const folder = dirname(real(out));
  const isStored = folder === real(eventsDir(dir)) || dirname(folder) === real(receiptsDir(dir));
  if (!isStored && ![...runs, ...(key ? [key] : [])].map(real).includes(real(out))) return;
  throw new CommandError(`--out would replace ${out}, which haia-trace reads`, { suggestion: "Choose another name." });
}

import { accessSync, constants } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { codeOf } from "@haia-trace/core/adapter";
import { eventsDir, warn } from "@haia-trace/kit";

/** Where a server records. A desktop host starts it in `/`, where the default folder cannot be made. */
export function traceFolder(dir: string, isDefault: boolean): string {
  const given = resolve(dir);
  if (isWritable(eventsDir(given))) return dir;
  if (isDefault) {
    const inHome = join(homedir(), dir);
    if (isWritable(eventsDir(inHome))) {
      warn(`cannot write in ${given}, so intents are recorded in ${inHome}. Set HAIA_TRACE_DIR to choose the folder.`);
      return inHome;
    }
  }
  warn(`cannot write in ${given}, so intents will be sent with no record. Set HAIA_TRACE_DIR or --dir.`);
  return dir;
}

/** Makes nothing, since a host starts the server in every project, whether or not the agent spends there. */
function isWritable(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return true;
  } catch (error) {
    return codeOf(error) === "ENOENT" && dirname(folder) !== folder && isWritable(dirname(folder));
  }
}

import { counted } from "@haia-trace/kit";

/** Where receipts came from, and what their build could not take into account. It names no local path. */
export interface Origin {
  run: string;
  lines_left_out: number;
  changed_since_build: boolean;
}

/** What someone who is handed the receipts must be told with them. */
export function originCaveats({ lines_left_out, changed_since_build }: Origin): string[] {
  const caveats: string[] = [];
  if (changed_since_build) caveats.push("The run had changed since it was built, so later events may be missing.");
  if (lines_left_out > 0) {
    caveats.push(`The run was built without ${counted(lines_left_out, "torn or bad line")}, which may hide a fault.`);
  }
  return caveats;
}

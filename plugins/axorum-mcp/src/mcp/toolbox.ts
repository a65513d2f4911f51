import type { BookFlags } from "@haia-trace/kit";
import type { Config } from "@oclif/core";
import type { LedgerClientOptions } from "../client/client.js";
import { Session } from "../local/session.js";
import { bookTools } from "./book-tools.js";
import { ledgerReadTools, submitTool } from "./ledger-tools.js";
import { Reminders } from "./reminders.js";
import type { ServedTool } from "./results.js";

export interface ToolSettings {
  config: Config;
  book: BookFlags;
  ledger: LedgerClientOptions;
  readOnly: boolean;
  /** The operator's word on which accounts and actions to use. */
  guide: string | undefined;
}

export interface Toolbox {
  tools: ServedTool[];
  close(): Promise<void>;
}

export function openToolbox({ config, book, ledger, readOnly, guide }: ToolSettings): Toolbox {
  const session = new Session(config, book);
  const client = session.client(ledger);
  const reminders = new Reminders();
  const tools = [
    ...(readOnly ? [] : [submitTool(client, reminders)]),
    ...ledgerReadTools(client, session, guide),
    ...bookTools(client, session, reminders),
  ];
  return { tools, close: () => session.close() };
}

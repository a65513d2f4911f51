import { CommandError } from "../errors.js";

export interface Endpoint {
  /** How messages refer to it. They never quote the value, which may hold a key in any part. */
  label: string;
  url: string;
  /** The network that the user says it serves, as written. */
  network?: string;
}

/** Reads `[NETWORK=]URL` values. */
export function parseEndpoints(values: readonly string[]): Endpoint[] {
  return values.map((value, index) => {
    const label = values.length > 1 ? `--rpc number ${index + 1}` : "--rpc";
    const [, network, url = ""] = /^(?:([\w:-]+)=)?(.*)$/s.exec(value.trim()) ?? [];
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
      throw new CommandError(`${label} is not an http or https URL`, {
        suggestion: "Write it as URL or NETWORK=URL, such as eip155:8453=https://mainnet.base.org.",
      });
    }
    return { label, url, network };
  });
}

/** The values in HAIA_TRACE_RPC, which keeps a key out of the shell's history. */
export function rpcFromEnvironment(): string[] {
  return process.env.HAIA_TRACE_RPC?.match(/\S+/g) ?? [];
}

const URL_IN_TEXT = /\b(?:https?|wss?):\/\/\S+/gi;

/** For a command's `catch`: a URL given to a misspelt flag, or in place of a file, would be quoted back with its key. */
export function withoutUrls(error: Error): Error {
  if (error.message.search(URL_IN_TEXT) < 0) return error;
  error.message = error.message.replace(URL_IN_TEXT, "[URL]");
  error.stack = error.stack?.replace(URL_IN_TEXT, "[URL]");
  return error;
}

import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { codeOf, messageOf } from "@haia-trace/core/errors";
import { CommandError } from "@haia-trace/kit/errors";
import { logFault } from "./log.js";

export interface Listener {
  url: string;
  /** Takes no more requests, and resolves when those under way are answered, or at the deadline. */
  close(deadline: AbortSignal): Promise<void>;
}

const TIMEOUTS = {
  headersTimeout: 10_000,
  requestTimeout: 30_000,
  connectionsCheckingInterval: 1000,
  // Longer than a load balancer's usual minute, or it would send requests into connections that are closing.
  keepAliveTimeout: 75_000,
};

const HEADERS = Object.entries({
  "cache-control": "no-store",
  "x-content-type-options": "nosniff",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "same-origin",
});

export async function listen(host: string, port: number, handle: RequestListener): Promise<Listener> {
  const server = createServer(TIMEOUTS, (request, response) => {
    for (const [name, value] of HEADERS) response.setHeader(name, value);
    if (!server.listening) response.setHeader("connection", "close");
    handle(request, response);
  });
  try {
    await once(server.listen(port, host), "listening");
  } catch (cause) {
    const reason = codeOf(cause) === "EADDRINUSE" ? "the port is in use" : messageOf(cause);
    throw new CommandError(`cannot listen on ${host}:${port}: ${reason}`, {
      suggestion: "Choose another --port or --host.",
      cause,
    });
  }
  server.on("error", (error) => logFault(`a connection was not accepted: ${error.message}`));

  const shown = ["0.0.0.0", "::"].includes(host) ? "127.0.0.1" : host;
  return {
    url: `http://${isIPv6(shown) ? `[${shown}]` : shown}:${(server.address() as AddressInfo).port}`,
    async close(deadline) {
      // Node closes only the connections that are idle at this moment.
      const sweep = setInterval(() => server.closeIdleConnections(), 50);
      deadline.addEventListener("abort", () => server.closeAllConnections());
      await once(server.close(), "close");
      clearInterval(sweep);
    },
  };
}

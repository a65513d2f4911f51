import { json } from "node:stream/consumers";
import { listen } from "../../../../examples/x402-agent/parties.js";
import { stoppedLater } from "./cleanup.js";

export interface RpcCall {
  id: number;
  method: string;
  // biome-ignore lint/suspicious/noExplicitAny: each method has its own
  params: any[];
}

type Interference = { status?: number; body?: unknown; headers?: Record<string, string> } | undefined | false;

/** A provider in front of the local chain. `interfere` may answer a request in its place. */
export async function rpcProxy(
  target: string,
  interfere: (calls: RpcCall[], url: string) => Interference | Promise<Interference> = () => undefined,
) {
  const served: RpcCall[] = [];
  let [requests, asked] = [0, 0];
  const { url } = stoppedLater(
    await listen(async (request, response) => {
      try {
        const body = await json(request);
        const calls = [body].flat() as RpcCall[];
        requests++;
        asked += calls.length;
        const own = await interfere(calls, request.url ?? "");
        const headers = { "content-type": "application/json" };
        if (own)
          return response.writeHead(own.status ?? 200, { ...headers, ...own.headers }).end(JSON.stringify(own.body));
        served.push(...calls);
        const answer = await fetch(target, { method: "POST", headers, body: JSON.stringify(body) });
        response.writeHead(200, headers).end(await answer.text());
      } catch {
        response.destroy();
      }
    }),
  );
  return {
    url,
    requests: () => requests,
    /** Those that were refused too. */
    calls: () => asked,
    count: (method: string) => served.filter((call) => call.method === method).length,
  };
}

export const rpcError = ({ id }: RpcCall, code: number, message: string) => ({
  jsonrpc: "2.0",
  id,
  error: { code, message },
});

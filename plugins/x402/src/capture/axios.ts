import { TraceError } from "@haia-trace/core";
import { hashOfPlainRequest } from "../wire/request-hash.js";
import { type HeaderReader, type Loose, loose, parseObject } from "../wire/values.js";
import { type BodyEnd, objectIn, onStreamEnd } from "./bodies.js";
import { Destination, isDisabled } from "./destination.js";
import { hasMethod } from "./observe.js";
import type { CaptureOptions } from "./options.js";
import { type IncomingResponse, type OutgoingRequest, type PaidRequest, PaidRequests } from "./paid-requests.js";

/** The parts of an axios request's config that most `tags` and `purchase` functions need. */
export interface AxiosRequest {
  method?: string;
  url?: string;
  headers: Record<string, unknown>;
  data?: unknown;
}

interface Interceptors {
  // biome-ignore lint/suspicious/noExplicitAny: they pass on whatever this version of axios gives them.
  use(fulfilled: (value: any) => any, rejected?: ((error: any) => any) | null, options?: object): unknown;
}

interface Axios {
  interceptors: { request: Interceptors; response: Interceptors };
  getUri(config?: object): string;
}

const traced = new WeakSet<object>();

/** Records the payments that an axios instance makes, and returns it. Call it before `wrapAxiosWithPayment`. */
export function traceAxios<Instance extends Axios>(
  instance: Instance,
  options?: CaptureOptions<AxiosRequest>,
): Instance {
  if (isDisabled() || traced.has(instance)) return instance;
  const destination = Destination.checked(options, "client");
  if (hasMethod(instance, "getUri")) destination.guard("traceAxios", () => intercept(instance, destination));
  else
    destination.report(new TraceError("invalid_option", "traceAxios() is recording nothing: pass it axios.create()"));
  return instance;
}

function intercept(instance: Axios, destination: Destination): void {
  const requests = new PaidRequests(destination);
  // By headers, because another interceptor may copy the config around them.
  const inFlight = new WeakMap<object, PaidRequest>();

  function begin(config: Loose): void {
    const paid = requests.begin(headerReader(config.headers), () => describeRequest(instance, config));
    if (paid) inFlight.set(loose(config.headers), paid);
  }

  function end(config: Loose, response: Loose | undefined, error?: unknown): void {
    const paid = inFlight.get(loose(config.headers));
    inFlight.delete(loose(config.headers));
    if (!paid) response && requests.unpaid(() => instance.getUri(config), describeResponse(response, error));
    else if (response) paid.responded(describeResponse(response, error));
    else paid.failed(error);
  }

  const sending = (config: unknown): unknown => {
    destination.guard("request", () => begin(loose(config)));
    return config;
  };
  instance.interceptors.request.use(sending, null, { synchronous: true });
  instance.interceptors.response.use(
    (response) => {
      destination.guard("response", () => end(loose(loose(response).config), loose(response)));
      return response;
    },
    (error) => {
      destination.guard("response", () => end(loose(loose(error).config), responseIn(loose(error)), error));
      throw error;
    },
  );
  traced.add(instance);
}

function headerReader(headers: unknown): HeaderReader {
  return (name) => Object.entries(loose(headers)).find(([key]) => key.toLowerCase() === name.toLowerCase())?.[1];
}

function describeRequest(instance: Axios, config: Loose): OutgoingRequest {
  const [method, url, { data }] = [String(config.method).toUpperCase(), instance.getUri(config), config];
  // A paid request is a second try, so axios has usually turned its data into text already.
  const isJson = Array.isArray(data) || loose(data).constructor === Object;
  const hash = (): string | undefined => hashOfPlainRequest(method, url, data && isJson ? JSON.stringify(data) : data);
  return { method, url, hash, forUser: () => config };
}

/** When a body fails, axios may leave the response out of its error, but Node's request still holds it. */
function responseIn(error: Loose): Loose | undefined {
  if (error.response) return loose(error.response);
  const { statusCode, headers } = loose(loose(error.request).res);
  return statusCode ? { status: statusCode, headers } : undefined;
}

function describeResponse({ status, headers, data }: Loose, error: unknown): IncomingResponse {
  return {
    status: Number(status),
    header: headerReader(headers),
    refusal() {
      if (data instanceof Uint8Array) return objectIn(data);
      return typeof data === "string" ? parseObject(data) : loose(data);
    },
    onBodyEnd(tell) {
      if (hasMethod(data, "getReader")) onStreamEnd(data, tell);
      else if (hasMethod(data, "pipe")) onNodeStreamEnd(data as NodeJS.ReadableStream, tell);
      else tell(error && data === undefined ? { error } : undefined);
    },
  };
}

/** A listener for errors would keep one from being thrown, so this waits for the stream to close. */
function onNodeStreamEnd(stream: NodeJS.ReadableStream, tell: BodyEnd): void {
  stream.once("close", () => {
    const { readableEnded, errored } = loose(stream);
    if (readableEnded || errored) tell(readableEnded ? undefined : { error: errored });
  });
}

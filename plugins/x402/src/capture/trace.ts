import { TraceError } from "@haia-trace/core";
import { isRecord } from "@haia-trace/core/adapter";
import type { Requirements } from "../wire/terms.js";
import type { Loose } from "../wire/values.js";
import { watchClient, watchHttpClient, watchMcpClient } from "./client-hooks.js";
import { Destination, isDisabled, type Role } from "./destination.js";
import { Attachment, hasMethod } from "./observe.js";
import type { CaptureOptions } from "./options.js";
import {
  watchFacilitator,
  watchFacilitatorClient,
  watchHttpResourceServer,
  watchResourceServer,
} from "./server-hooks.js";

export type TraceKind =
  "client" | "httpClient" | "mcpClient" | "resourceServer" | "httpResourceServer" | "facilitator" | "facilitatorClient";

/** `trace` sees no request, so its `tags` and `purchase` functions are given the resource's URL and the terms. */
export type TracedRequest = Requirements & { url?: string };

export interface TraceOptions extends CaptureOptions<TracedRequest> {
  /** What the instance is, if its shape does not tell. */
  kind?: TraceKind;
}

export interface TraceResult {
  /** The methods and hooks that are watched. */
  attached: string[];
  /** Those that were wanted and not found. */
  missing: string[];
  /** Something is being recorded. */
  ok: boolean;
  /** Everything is. */
  complete: boolean;
  kind: TraceKind | "unknown";
  role: Role | "unknown";
}

interface Shape {
  role: Role;
  /** Any one of these methods marks the kind. */
  marks: string[];
  watch(attachment: Attachment, destination: Destination): void;
  /** What it wraps, and the property that holds it. Without that property, it may have the inner hooks itself. */
  wraps?: { kind: TraceKind; at: string };
}

/** In the order of recognition: a wrapper may also have the marks of what it wraps. */
const SHAPES: Record<TraceKind, Shape> = {
  mcpClient: {
    role: "client",
    marks: ["onBeforePayment", "onAfterPayment"],
    watch: watchMcpClient,
    wraps: { kind: "client", at: "paymentClient" },
  },
  httpClient: {
    role: "client",
    marks: ["onPaymentRequired"],
    watch: watchHttpClient,
    wraps: { kind: "client", at: "client" },
  },
  client: { role: "client", marks: ["onBeforePaymentCreation", "onAfterPaymentCreation"], watch: watchClient },
  httpResourceServer: {
    role: "server",
    marks: ["onProtectedRequest"],
    watch: watchHttpResourceServer,
    wraps: { kind: "resourceServer", at: "server" },
  },
  resourceServer: { role: "server", marks: ["onVerifiedPaymentCanceled", "verifyPayment"], watch: watchResourceServer },
  facilitator: { role: "facilitator", marks: ["onBeforeVerify", "onBeforeSettle"], watch: watchFacilitator },
  facilitatorClient: { role: "server", marks: ["getSupported"], watch: watchFacilitatorClient },
};

type Reach = Pick<TraceResult, "attached" | "missing">;

const results = new WeakMap<object, TraceResult>();
const watched = new WeakMap<object, Partial<Record<TraceKind, Reach>>>();

/** Records the payments that pass through an x402 client, resource server or facilitator. Never throws. */
export function trace(instance: unknown, options?: TraceOptions): TraceResult {
  if (isDisabled()) return resultOf(undefined, { attached: [], missing: [] });
  const known = results.get(instance as object);
  if (known) return known;

  const kind = new Destination(options, undefined).guard("trace", () => kindOf(instance, options?.kind));
  const destination = Destination.checked(options, kind && SHAPES[kind].role, ["kind"]);
  const reach = kind && destination.guard("trace", () => attach(instance as Loose, kind, destination));
  const result = resultOf(kind, reach ?? { attached: [], missing: [] });
  announce(result, destination);
  if (result.ok) results.set(instance as object, result);
  return result;
}

function kindOf(instance: unknown, given: TraceKind | undefined): TraceKind | undefined {
  if (!isRecord(instance)) return undefined;
  const kinds = Object.keys(SHAPES) as TraceKind[];
  return kinds.find((kind) => (given ? kind === given : SHAPES[kind].marks.some((mark) => hasMethod(instance, mark))));
}

function attach(instance: Loose, kind: TraceKind, destination: Destination): Reach {
  // Circle's GatewayClient only forwards its hooks, to the scheme that does the work.
  const own = watchOnce(
    kind === "client" && isRecord(instance.batchScheme) ? instance.batchScheme : instance,
    kind,
    destination,
  );
  const facilitatorClients = kind === "resourceServer" && instance.facilitatorClients;
  for (const client of Array.isArray(facilitatorClients) ? facilitatorClients.filter(isRecord) : []) {
    watchOnce(client, "facilitatorClient", destination);
  }
  const { wraps } = SHAPES[kind];
  if (!wraps) return own;
  const wrapped = instance[wraps.at];
  const inner = attach(isRecord(wrapped) ? wrapped : instance, wraps.kind, destination);
  const named = (names: string[]): string[] => names.map((name) => (wrapped ? `${wraps.at}.${name}` : name));
  return { attached: [...own.attached, ...named(inner.attached)], missing: [...own.missing, ...named(inner.missing)] };
}

function watchOnce(instance: Loose, kind: TraceKind, destination: Destination): Reach {
  const earlier = watched.get(instance);
  if (earlier?.[kind]) return earlier[kind];
  const attachment = new Attachment(instance, destination);
  SHAPES[kind].watch(attachment, destination);
  const reach = { attached: attachment.attached, missing: attachment.missing };
  watched.set(instance, { ...earlier, [kind]: reach });
  return reach;
}

function resultOf(kind: TraceKind | undefined, { attached, missing }: Reach): TraceResult {
  const ok = attached.length > 0;
  const role = kind ? SHAPES[kind].role : "unknown";
  return { attached, missing, ok, complete: ok && missing.length === 0, kind: kind ?? "unknown", role };
}

function announce({ kind, attached, missing, ok, complete }: TraceResult, destination: Destination): void {
  if (complete) {
    destination.announce("trace.attached", { kind, attached });
    return;
  }
  destination.announce(ok ? "trace.attach_partial" : "trace.attach_failed", { kind, attached, missing });
  const problem = ok
    ? `trace() will miss some events: this ${kind} has no ${missing.join(", ")}`
    : "trace() is recording nothing: pass it an x402 client, resource server or facilitator";
  destination.report(new TraceError("invalid_option", problem));
}

import { networkIdOf } from "./networks.js";
import { safeAmount, safeLabel, safeMessage, safeToken, safeUrl } from "./redact.js";
import { asText, firstOf, type Loose, loose, wholeNumber } from "./values.js";

const MOST_OPTIONS_RECORDED = 16;
const AMOUNT_KEYS = ["amount", "maxAmountRequired", "max_amount_required"];
const PAYEE_KEYS = ["payTo", "pay_to"];

export type Requirements = {
  scheme?: string;
  network?: string;
  asset?: string;
  amount?: string;
  pay_to?: string;
  max_timeout_seconds?: number;
  payment_flow?: string;
  capture_mode?: string;
};

export type Terms = {
  x402_version?: number;
  resource?: { url?: string; description?: string; mime_type?: string };
  requirements?: Requirements;
};

function requirementsOf(option: Loose): Requirements {
  const { paymentFlow, captureMode, autoCapture } = loose(option.extra);
  const isAuthCapture = option.scheme === "auth-capture";
  return {
    scheme: safeToken(option.scheme),
    network: safeToken(option.network),
    asset: safeToken(option.asset),
    amount: safeAmount(firstOf(option, AMOUNT_KEYS)),
    pay_to: safeToken(firstOf(option, PAYEE_KEYS)),
    max_timeout_seconds: wholeNumber(option.maxTimeoutSeconds ?? option.max_timeout_seconds),
    payment_flow: safeToken(paymentFlow ?? (isAuthCapture && !autoCapture ? "escrow" : undefined)),
    capture_mode: safeToken(captureMode),
  };
}

/** Protocol v2 describes the resource on the offer and on the payment, and v1 on each option. */
export function resourceIn(message: Loose, option: Loose | undefined): Loose {
  if (typeof message.resource === "string") return { url: message.resource };
  if (message.resource) return loose(message.resource);
  return { url: option?.resource, description: option?.description, mimeType: option?.mimeType };
}

/** The terms of an offer or a payment, with the option that was chosen. */
export function termsOf(message: Loose, option: Loose | undefined): Terms {
  const { url, description, mimeType } = resourceIn(message, option);
  const resource = { url: safeUrl(url), description: safeLabel(description), mime_type: safeLabel(mimeType) };
  return {
    x402_version: wholeNumber(message.x402Version),
    resource: url === undefined ? undefined : resource,
    requirements: option && requirementsOf(option),
  };
}

/** Whether the flow settles before the handler runs, and has no verification of its own. */
export function settlesFirst({ requirements }: Terms): boolean {
  return requirements?.payment_flow === "upfront" || requirements?.payment_flow === "escrow";
}

/** Whether `auth-capture` first holds the money, to capture or void it in a later step. */
export function holdsFirst({ requirements }: Terms): boolean {
  return requirements?.scheme === "auth-capture" && requirements.payment_flow === "escrow";
}

export function optionsIn(offer: Loose | undefined): Loose[] {
  return Array.isArray(offer?.accepts) ? offer.accepts.map(loose) : [];
}

/** Whether an offer has an option with the same scheme, network, asset, amount and payee. */
export function isOffered(option: Loose, offer: Loose | undefined): boolean {
  const essenceOf = (given: Loose): string => {
    const { scheme, network, asset, amount, pay_to } = requirementsOf(given);
    return [scheme, network, asset, amount, pay_to].join(" ");
  };
  return optionsIn(offer).some((offered) => essenceOf(offered) === essenceOf(option));
}

export function offerFields(offer: Loose, { x402_version, resource }: Terms): Loose {
  const accepts = optionsIn(offer).slice(0, MOST_OPTIONS_RECORDED).map(requirementsOf);
  return { x402_version, error: safeMessage(offer.error), resource, accepts };
}

/**
 * The option that a payment takes. A v1 payment does not name it, so it is the one that fits what was signed. If the
 * asset is in doubt it is left out: asking the wrong token about a payment would give a false "not paid".
 */
export function chosenOption(payment: Loose, offer: Loose | undefined): Loose {
  if (payment.accepted) return loose(payment.accepted);
  const { to, value } = loose(loose(payment.payload).authorization);
  const signed = { scheme: payment.scheme, network: payment.network, payTo: to, amount: value };
  const fitting = optionsIn(offer).filter(
    (option) =>
      agrees(signed.scheme, option.scheme) &&
      agrees(networkIdOf(signed.network) ?? signed.network, networkIdOf(option.network) ?? option.network) &&
      (isPermit(option) || agrees(signed.payTo, firstOf(option, PAYEE_KEYS))) &&
      agrees(signed.amount, firstOf(option, AMOUNT_KEYS)),
  );
  const [first] = fitting;
  return first && fitting.every((option) => option.asset === first.asset && isPermit(option) === isPermit(first))
    ? first
    : signed;
}

/** A permit is made out to its spender, who need not be the payee. */
function isPermit(option: Loose): boolean {
  return loose(option.extra).primaryType === "Permit";
}

function agrees(signed: unknown, offered: unknown): boolean {
  return signed === undefined || asText(signed).toLowerCase() === asText(offered).toLowerCase();
}

import { safeLabel, safeMessage, safeToken, safeUrl } from "./redact.js";
import { type Loose, loose, wholeNumber } from "./values.js";

const MOST_OPTIONS_RECORDED = 16;

export type Requirements = {
  scheme?: string;
  network?: string;
  asset?: string;
  amount?: string;
  pay_to?: string;
  max_timeout_seconds?: number;
  payment_flow?: string;
};

export type Terms = {
  x402_version?: number;
  resource?: { url?: string; description?: string; mime_type?: string };
  requirements?: Requirements;
};

function requirementsOf(option: Loose): Requirements {
  return {
    scheme: safeToken(option.scheme),
    network: safeToken(option.network),
    asset: safeToken(option.asset),
    amount: safeToken(option.amount ?? option.maxAmountRequired),
    pay_to: safeToken(option.payTo),
    max_timeout_seconds: wholeNumber(option.maxTimeoutSeconds),
    payment_flow: safeToken(loose(option.extra).paymentFlow),
  };
}

/** Protocol v2 describes the resource on the offer and on the payment, and v1 on each option. */
export function resourceIn(message: Loose, option: Loose | undefined): Loose {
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

export function optionsIn(offer: Loose | undefined): Loose[] {
  return Array.isArray(offer?.accepts) ? offer.accepts.map(loose) : [];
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
      agrees(signed.network, option.network) &&
      agrees(signed.payTo, option.payTo) &&
      agrees(signed.amount, option.amount ?? option.maxAmountRequired),
  );
  const [first] = fitting;
  return first && fitting.every(({ asset }) => asset === first.asset) ? first : signed;
}

function agrees(signed: unknown, offered: unknown): boolean {
  return signed === undefined || String(signed).toLowerCase() === String(offered).toLowerCase();
}

import { termsOf } from "../wire/terms.js";
import { type HeaderReader, type Loose, loose, wholeNumber } from "../wire/values.js";
import { type Answer, httpAnswer } from "./answers.js";
import { Buyer, type Vantage } from "./buyer.js";
import type { Destination } from "./destination.js";
import type { Attachment, CallObserver } from "./observe.js";

function present(value: unknown): Loose | undefined {
  return value ? loose(value) : undefined;
}

/** `x402Client`, and Circle's `BatchEvmScheme`. */
export function watchClient(attachment: Attachment, destination: Destination): void {
  const buyer = new Buyer(destination);

  const creating: CallObserver = (first, second) => {
    // Circle's method takes a version and the one option, in place of the offer.
    const offer = typeof first === "number" ? { x402Version: first, accepts: [second] } : loose(first);
    const signing = { offer, startedAt: destination.now() };
    return {
      resolved: (signed) => buyer.signed(loose(signed), signing),
      rejected: (error) => buyer.refused(error, signing),
    };
  };
  if (!attachment.method("createPaymentPayload", creating)) {
    attachment.hooks({
      onAfterPaymentCreation: ({ paymentPayload, paymentRequired, selectedRequirements }) =>
        buyer.signed(loose(paymentPayload), { offer: present(paymentRequired), option: selectedRequirements }),
      onPaymentCreationFailure: ({ error, paymentRequired }) => buyer.refused(error, { offer: loose(paymentRequired) }),
    });
  }

  const answering: CallObserver = (context) => {
    const { paymentPayload, requirements, settleResponse, paymentRequired, error } = loose(context);
    const payment = buyer.mentioned(loose(paymentPayload), requirements);
    if (!payment) return undefined;
    // Circle passes the first offer whatever the answer was: no sign of a rejection, but its only word of the resource.
    payment.terms.resource ??= termsOf(loose(paymentRequired), undefined).resource;
    const rejection = payment.payment.kind === "gateway" ? undefined : present(paymentRequired);
    buyer.answered(payment, "client", { settlement: present(settleResponse), rejection, error });
    return {
      resolved(result) {
        if (loose(result).recovered) buyer.recovered(payment, loose(paymentPayload));
      },
    };
  };
  if (attachment.method("handlePaymentResponse", answering)) return;
  if (!attachment.method("dispatchPaymentResponse", answering)) attachment.hooks({ onPaymentResponse: answering });
}

/** `x402HTTPClient`, which unlike the client inside it sees the status and v1 answers. */
export function watchHttpClient(attachment: Attachment, destination: Destination): void {
  const answered = answerRecorder(new Buyer(destination), "httpClient");
  const isWatched = attachment.method("processPaymentResult", (signed, header, status) =>
    answered(signed, httpAnswer(header as HeaderReader, wholeNumber(status))),
  );
  if (!isWatched) attachment.missing.push("processPaymentResult");
}

export function watchMcpClient(attachment: Attachment, destination: Destination): void {
  const buyer = new Buyer(destination);
  const answered = answerRecorder(buyer, "mcpClient");
  attachment.hooks({
    onBeforePayment: ({ paymentRequired, toolName }) => buyer.agreed(loose(paymentRequired), toolName),
    onAfterPayment: ({ paymentPayload, settleResponse }) =>
      answered(paymentPayload, { settlement: present(settleResponse) }),
  });
}

function answerRecorder(buyer: Buyer, vantage: Vantage): (signed: unknown, answer: Answer) => undefined {
  return (signed, answer) => {
    const payment = buyer.mentioned(loose(signed));
    if (payment) buyer.answered(payment, vantage, answer);
  };
}

template: card-charge
version: 1
description: A card charge, which may be refunded in parts.

applies_to:
  - { event: "card.*" }
global_ids: ["card:.+"]

stages:
  - id: authorization
    required: true
    match: [{ event: card.charge.authorized }]
    missing_explanation: no authorization was seen
  - id: capture
    required: true
    match: [{ event: card.charge.captured }]
    missing_explanation: the merchant was not seen to take the money
  - id: refund
    required: false
    match: [{ event: card.charge.refunded }]

exceptions:
  - card.charge.declined

checks:
  - id: within-the-authorization
    at_most:
      value: { sum: [{ event: card.charge.captured, field: amount }] }
      limit: { max: [{ event: card.charge.authorized, field: amount }] }
    explanation: the merchant took more than was authorized
    next_step: Dispute {reference} with the bank.

money:
  direction: out
  payment_id: [{ event: "card.charge.*", field: charge }]
  amount:
    - sum: [{ event: card.charge.captured, field: amount }]
    - { event: "card.charge.*", field: amount }
  asset: [{ only: [{ event: "card.charge.*", field: currency }] }]
  payee: [{ event: "card.charge.*", field: merchant }]
  reference: [{ event: "card.charge.*", field: charge }]
  movements:
    - { state: paid, event: card.charge.captured, field: amount, payee: merchant, reference: charge }
    - { state: refunded, event: card.charge.refunded, field: amount, from: paid, payee: merchant, reference: notice }
  # The state is that of the charge. Its movements say how much of it came back.
  states:
    - { state: unknown, broken: [movements-covered] }
    - { state: paid, when: [{ event: card.charge.captured }] }
    - { state: held, when: [{ event: card.charge.authorized }] }
    - { state: not_paid, when: [{ event: card.charge.declined }] }
  next_steps:
    unknown: More was refunded than was seen to be taken. Import the missing notices for {reference}.

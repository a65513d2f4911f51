template: x402-buyer
version: 3
description: An x402 payment, as the buyer saw it.

applies_to:
  - { event: "x402.*", role: client }

stages:
  - id: challenge
    required: true
    match:
      - { event: x402.payment.required, role: client }
      - { event: x402.payment.creating, role: client }
    missing_explanation: no request for payment was seen
  - id: payment
    required: true
    match:
      - { event: x402.payment.submitted, role: client }
      - { event: x402.payment.requested, role: client }
    missing_explanation: no signed payment was seen
  - id: settlement
    required: true
    match:
      - { event: x402.payment.responded, role: client }
    missing_explanation: no report of a successful settlement was seen

exceptions:
  - { event: x402.payment.creation_failed, role: client }
  - { event: x402.payment.failed, role: client }
  - { event: x402.verify.failed, role: client }
  - { event: x402.settle.failed, role: client }

checks:
  - id: within-signed-amount
    at_most:
      value: { event: x402.payment.responded, role: client, field: settle.amount }
      limit: { event: x402.payment.submitted, role: client, field: requirements.amount }
    explanation: the seller reports more than the buyer signed for
  - id: signed-network
    same:
      - { event: x402.payment.submitted, role: client, field: requirements.network }
      - { event: x402.payment.responded, role: client, field: settle.network }
    explanation: the seller reports a settlement on another network
  - id: settled-once
    once: { event: x402.payment.responded, role: client, field: settle.transaction }
    explanation: the payment was settled in more than one transaction

money:
  amount:
    - { event: x402.payment.responded, role: client, field: settle.amount }
    - { event: "x402.*", role: client, field: requirements.amount }
  asset: [{ event: "x402.*", role: client, field: requirements.asset }]
  network: [{ event: "x402.*", role: client, field: requirements.network }]
  payer: [{ event: x402.payment.responded, role: client, field: settle.payer }]
  payee: [{ event: "x402.*", role: client, field: requirements.pay_to }]
  reference: [{ event: "x402.*", role: client, field: settle.transaction }]
  resource: [{ event: "x402.*", role: client, field: resource.url }]
  states:
    - { state: unknown, broken: [within-signed-amount, signed-network] }
    - state: promised
      when: [{ event: x402.payment.responded, role: client, where: { settle.success: true, settle.transaction: "" } }]
    - state: paid
      when: [{ event: x402.payment.responded, role: client, where: { settle.success: true } }]
    # Whatever the seller says went wrong, a signed authorization can be settled until it expires.
    - state: unknown
      when:
        - { event: x402.payment.submitted, role: client }
        - { event: x402.payment.requested, role: client }
    - state: not_paid
      when: [{ event: x402.payment.creation_failed, role: client }]

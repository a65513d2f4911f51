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
  # These end if the same signed payment is sent again, and that time it settles.
  - { event: x402.payment.failed, role: client, resolved_by: [{ event: x402.payment.responded, role: client }] }
  - { event: x402.verify.failed, role: client, resolved_by: [{ event: x402.payment.responded, role: client }] }
  - { event: x402.settle.failed, role: client, resolved_by: [{ event: x402.payment.responded, role: client }] }
  - { event: x402.delivery.failed, role: client, resolved_by: [{ event: x402.payment.responded, role: client }] }
  - { event: x402.delivery.unseen, role: client }
  # Haia Trace 0.0.10 takes the text "false" for a success.
  - { event: x402.payment.responded, role: client, where: { settle.success: [false, "false"] } }
  - chain.authorization.expired
  - chain.authorization.canceled
  - chain.transfer.mismatched
  - { event: chain.transfer.missing, resolved_by: [{ event: chain.transfer.confirmed }] }

checks:
  - id: within-signed-amount
    at_most:
      value: { event: x402.payment.responded, role: client, field: settle.amount }
      limit: { event: x402.payment.submitted, role: client, field: requirements.amount }
    explanation: the seller reports more than the buyer signed for
  - id: exact-amount
    same:
      - { event: x402.payment.submitted, role: client, field: requirements.amount }
      - { event: x402.payment.responded, role: client, where: { requirements.scheme: exact }, field: settle.amount }
    explanation: the seller reports another amount than the exact one signed
  - id: signed-network
    same:
      - { event: x402.payment.submitted, role: client, field: requirements.network }
      - { event: x402.payment.responded, role: client, field: settle.network }
    explanation: the seller reports a settlement on another network
  - id: signed-payer
    same:
      - { event: x402.payment.submitted, role: client, field: payment.payer }
      - { event: x402.payment.responded, role: client, field: settle.payer }
    explanation: the seller reports another payer
  - id: one-transaction
    same:
      - { event: x402.payment.responded, role: client, field: settle.transaction }
      - { event: chain.transfer.confirmed, field: transaction }
    explanation: more than one transaction is named for this payment
  - id: amount-on-chain
    same:
      - { event: x402.payment.responded, role: client, field: settle.amount }
      - { event: chain.transfer.confirmed, field: amount }
    explanation: the seller reports another amount than the chain moved
  - id: deadline-passed
    at_most:
      value: { event: x402.payment.submitted, role: client, field: payment.valid_before }
      limit: { event: chain.authorization.expired, field: valid_before }
    explanation: the nonce was signed again, with a later deadline than the one that passed

money:
  amount:
    - { event: chain.transfer.confirmed, field: amount }
    # Only `exact` fixes the amount in advance, and there the signed figure outranks the seller's.
    - { event: x402.payment.submitted, role: client, where: { requirements.scheme: exact }, field: requirements.amount }
    - { event: x402.payment.responded, role: client, field: settle.amount }
    - { event: "x402.*", role: client, field: requirements.amount }
  asset: [{ event: "x402.*", role: client, field: requirements.asset }]
  network: [{ event: "x402.*", role: client, field: requirements.network }]
  payer:
    - { event: x402.payment.submitted, role: client, field: payment.payer }
    - { event: x402.payment.responded, role: client, field: settle.payer }
  payee: [{ event: "x402.*", role: client, field: requirements.pay_to }]
  reference:
    - { event: chain.transfer.confirmed, field: transaction }
    - { event: "x402.*", role: client, field: settle.transaction }
  resource: [{ event: "x402.*", role: client, field: resource.url }]
  payment_id: [{ event: x402.payment.submitted, role: client, field: payment.id }]
  purchase_id: [{ event: x402.payment.submitted, role: client, field: purchase_id }]
  states:
    - { state: paid, verified: true, when: [{ event: chain.transfer.confirmed }] }
    - state: not_paid
      verified: true
      when: [{ event: chain.authorization.expired }, { event: chain.authorization.canceled }]
      holds: [deadline-passed]
    - { state: unknown, when: [{ event: chain.transfer.missing }, { event: chain.transfer.mismatched }] }
    - { state: unknown, broken: [within-signed-amount, exact-amount, signed-network, signed-payer] }
    - state: promised
      when:
        - { event: x402.payment.responded, role: client, where: { settle.deferred: true } }
        - { event: x402.payment.responded, role: client, where: { settle.transaction: "", settle.success: true } }
    - state: paid
      when: [{ event: x402.payment.responded, role: client, where: { settle.success: true } }]
    # Whatever the seller says went wrong, a signed authorization can be settled until it expires.
    - state: unknown
      when:
        - { event: x402.payment.submitted, role: client }
        - { event: x402.payment.requested, role: client }
    - state: not_paid
      when: [{ event: x402.payment.creation_failed, role: client }]
  next_steps:
    unknown: Ask the chain with `haia-trace x402 reconcile RUN --rpc URL`, then build again.

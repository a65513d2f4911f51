template: x402-seller
version: 4
description: An x402 payment, as the seller saw it.

applies_to:
  - { event: "x402.*", role: server }

# Our payment hashes, and the UUIDs of refusals and of Haia Trace 0.0.10.
global_ids: ["[0-9a-f]{32}", "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"]

stages:
  - id: request
    required: false
    match:
      - { event: x402.request.protected, role: server }
  - id: verification
    required: true
    match:
      - { event: x402.verify.ok, role: server }
      # These flows have no separate verification: settling is the test.
      - { event: x402.settle.ok, role: server, where: { requirements.payment_flow: [upfront, escrow] } }
      - { event: x402.escrow.ok, role: server }
      # A seller that sees only its own response has the chain's word for it.
      - { event: chain.transfer.confirmed }
    missing_explanation: no successful verification was seen
  - id: settlement
    required: true
    match:
      - { event: x402.settle.ok, role: server }
      - { event: x402.capture.ok, role: server }
      - { event: chain.transfer.confirmed }
    missing_explanation: no successful settlement was seen
  - id: delivery
    description: The whole response was handed to the network.
    required: false
    # The chain proves the payment, but a seller that died while it settled sent nothing for it.
    required_if:
      when: [{ event: chain.transfer.confirmed }]
      unless: [{ event: x402.settle.ok, role: server }, { event: x402.capture.ok, role: server }]
    match:
      - { event: x402.delivery.ok, role: server }
    missing_explanation: no response was seen to leave

exceptions:
  - { event: x402.verify.failed, role: server, resolved_by: [{ event: x402.verify.ok, role: server }] }
  - { event: x402.settle.failed, role: server, resolved_by: [{ event: x402.settle.ok, role: server }] }
  - event: x402.delivery.failed
    role: server
    resolved_by: [{ event: x402.delivery.ok, role: server }]
    finding: paid_not_delivered
    next_step: &owed
      - text: You were paid by {payer} in transaction {reference}. Deliver {resource} or refund it.
      - text: You were paid by {payer}. Deliver or refund.
      - text: You were paid. Deliver or refund.
  - event: x402.payment.canceled
    role: server
    resolved_by: [{ event: x402.delivery.ok, role: server }]
    finding: paid_not_delivered
    next_step: *owed
  - event: x402.escrow.failed
    role: server
    same: step.key
    resolved_by:
      - { event: x402.capture.ok, role: server }
      - { event: x402.void.ok, role: server }
      - { event: x402.refund.ok, role: server }
  - chain.authorization.expired
  - chain.authorization.canceled
  - chain.transaction.failed
  - chain.transfer.mismatched
  - { event: chain.transfer.missing, resolved_by: [{ event: chain.transfer.confirmed }] }

checks:
  - id: within-required-amount
    at_most:
      value: { event: x402.settle.ok, role: server, field: settle.amount }
      limit: { event: x402.settle.ok, role: server, field: requirements.amount }
    explanation: more was settled than was required
  - id: exact-amount
    same:
      - { event: x402.settle.ok, role: server, where: { requirements.scheme: exact }, field: requirements.amount }
      - { event: x402.settle.ok, role: server, where: { requirements.scheme: exact }, field: settle.amount }
    explanation: another amount was settled than the exact one required
  - id: required-network
    same:
      - { event: x402.settle.ok, role: server, field: requirements.network }
      # Capture gives a network one spelling. Older runs may have its v1 name beside its id.
      - event: x402.settle.ok
        role: server
        where: { settle.network: { not: [base, base-sepolia] } }
        field: settle.network
      - event: x402.settle.ok
        role: server
        where: { settle.network: base, requirements.network: { not: "eip155:8453" } }
        field: settle.network
      - event: x402.settle.ok
        role: server
        where: { settle.network: base-sepolia, requirements.network: { not: "eip155:84532" } }
        field: settle.network
    explanation: the settlement is reported on another network
  - id: one-transaction
    same:
      - event: x402.settle.ok
        role: server
        where: { settle.transaction: { not: "" } }
        field: settle.transaction
      - { event: chain.transfer.confirmed, field: transaction }
    explanation: more than one transaction is named for this payment
  - id: amount-on-chain
    same:
      - { event: x402.settle.ok, role: server, field: settle.amount }
      - { event: chain.transfer.confirmed, field: amount }
    explanation: the amount reported is not the amount that the chain moved
  - id: admitted-once
    once: { event: x402.verify.ok, role: server }
    explanation: one payment let more than one request through to the handler
  - id: served-once
    once: { event: x402.settle.ok, role: server }
    explanation: one payment was taken as settled for more than one request
  - id: deadline-passed
    at_most:
      value: { event: "x402.*", role: server, field: payment.valid_before }
      limit: { max: [{ event: chain.authorization.expired, field: valid_before }] }
    explanation: the nonce was signed again, with a later deadline than the one that passed

money:
  direction: in
  # The steps of `auth-capture`. Any other payment is one movement.
  movements:
    - state: held
      event: x402.escrow.ok
      role: server
      where: { step.name: hold }
      field: step.amount
      payer: step.payer
      payee: requirements.pay_to
      reference: settle.transaction
    - state: paid
      event: x402.settle.ok
      role: server
      where: { step.name: charge }
      field: step.amount
      payer: step.payer
      payee: requirements.pay_to
      reference: settle.transaction
    - state: paid
      event: x402.capture.ok
      role: server
      where: { step.name: capture }
      from: held
      field: step.amount
      payer: step.payer
      payee: requirements.pay_to
      reference: settle.transaction
    - state: refunded
      event: x402.void.ok
      role: server
      where: { step.name: void }
      from: held
      field: step.amount
      payer: step.payer
      payee: requirements.pay_to
      reference: settle.transaction
    - state: refunded
      event: x402.refund.ok
      role: server
      where: { step.name: refund }
      from: paid
      field: step.amount
      payer: step.payer
      payee: requirements.pay_to
      reference: settle.transaction
  amount:
    - { event: chain.transfer.confirmed, field: amount }
    - { event: chain.transfer.seen, field: amount }
    - { event: x402.settle.ok, role: server, field: settle.amount }
    - { event: x402.settle.ok, role: server, field: requirements.amount }
    - { event: "x402.*", role: server, field: requirements.amount }
  # Anyone can send terms with a payment, so the chain's come first, and then those that were settled.
  asset:
    - event: chain.transfer.confirmed
      field: asset
      spelt_as: [{ event: "x402.*", role: server, field: requirements.asset }]
    - { event: x402.settle.ok, role: server, field: requirements.asset }
    - { event: "x402.*", role: server, field: requirements.asset }
  network:
    - { event: chain.transfer.confirmed, field: network }
    - { event: x402.settle.ok, role: server, field: requirements.network }
    - { event: "x402.*", role: server, field: requirements.network }
  payer:
    - event: chain.transfer.confirmed
      field: payer
      spelt_as:
        - { event: "x402.*", role: server, field: payment.payer }
        - { event: "x402.*", role: server, field: settle.payer }
    - { event: "x402.*", role: server, field: payment.payer }
    - { event: x402.verify.ok, role: server, field: verify.payer }
    - { event: x402.settle.ok, role: server, field: settle.payer }
  payee:
    - event: chain.transfer.confirmed
      field: payee
      spelt_as: [{ event: "x402.*", role: server, field: requirements.pay_to }]
    - { event: x402.settle.ok, role: server, field: requirements.pay_to }
    - { event: "x402.*", role: server, field: requirements.pay_to }
  reference:
    - { event: chain.transfer.confirmed, field: transaction }
    - { event: chain.transfer.seen, field: transaction }
    - { event: x402.capture.ok, role: server, field: settle.transaction }
    - { event: x402.settle.ok, role: server, field: settle.transaction }
    - { event: "x402.*", role: server, field: settle.transaction }
  resource: [{ event: "x402.*", role: server, field: resource.url }]
  payment_id:
    - { event: "x402.*", role: server, field: payment.id }
    # A voucher can be sent again, so it has an id only once it is charged.
    - { event: "x402.*", role: server, field: settle.payment_id }
  purchase_id: [{ event: "x402.*", role: server, field: purchase_id }]
  states:
    - state: refunded
      when:
        - { event: x402.refund.ok, role: server, where: { phase: cancel } }
        - { event: x402.refund.ok, role: server, where: { step.left: "0" } }
    - { state: paid, verified: true, when: [{ event: chain.transfer.confirmed }] }
    - state: not_paid
      verified: true
      when:
        - { event: chain.authorization.expired }
        - { event: chain.authorization.canceled }
        - { event: chain.transaction.failed }
      holds: [deadline-passed]
      # An unused nonce proves nothing about a mechanism that does not spend that nonce.
      unless:
        [{ event: "x402.*", role: server, where: { payment.kind: [permit, delegation, gateway, voucher, other] } }]
    - { state: unknown, when: [{ event: chain.transfer.missing }, { event: chain.transfer.mismatched }] }
    - { state: unknown, broken: [within-required-amount, exact-amount, required-network] }
    - { state: paid, when: [{ event: chain.transfer.seen }] }
    - state: promised
      when:
        - { event: x402.settle.ok, role: server, where: { settle.deferred: true } }
        - { event: x402.settle.ok, role: server, where: { settle.has_transaction: false } }
        # As older runs say the same.
        - { event: x402.settle.ok, role: server, where: { settle.transaction: "", settle.success: true } }
    - state: paid
      when: [{ event: x402.settle.ok, role: server, where: { settle.success: true } }]
    - state: paid
      when: [{ event: x402.capture.ok, role: server }]
      amount: [{ sum: [{ event: x402.capture.ok, role: server, field: step.amount }] }]
    - { state: refunded, when: [{ event: x402.void.ok, role: server }] }
    # A capture or a refund that reported failure may still land.
    - state: held
      when: [{ event: x402.escrow.ok, role: server }]
      unless: [{ event: x402.settle.failed, role: server }, { event: x402.escrow.failed, role: server }]
  next_steps:
    unknown:
      - when: [{ event: "x402.*", role: server, where: { payment.kind: [gateway, voucher] } }]
        text: >-
          Payments of this kind settle in batches, so the chain cannot tell. Ask your facilitator whether it accepted this one.
      - text: >-
          Ask the chain with `haia-trace x402 reconcile --rpc "$RPC_URL"`, using an endpoint for {network}.
          Do not count this as income until it answers.
      - text: Ask the chain with `haia-trace x402 reconcile --rpc "$RPC_URL"`.

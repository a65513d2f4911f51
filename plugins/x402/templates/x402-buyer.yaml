template: x402-buyer
version: 4
description: An x402 payment, as the buyer saw it.

applies_to:
  - { event: "x402.*", role: client }

# Our payment hashes, and the UUIDs of refusals and of Haia Trace 0.0.10.
global_ids: ["[0-9a-f]{32}", "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"]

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
      - { event: chain.transfer.confirmed }
    missing_explanation: no report of a successful settlement was seen
  - id: delivery
    description: The whole response arrived.
    required: false
    # The chain proves the payment, but a buyer that died while it waited got nothing for it.
    required_if:
      when: [{ event: chain.transfer.confirmed }]
      unless: [{ event: x402.payment.responded, role: client }, { event: x402.payment.answered, role: client }]
    match:
      - { event: x402.delivery.ok, role: client }
      # Older runs took an answer with no settlement header for a failure.
      - event: x402.payment.failed
        role: client
        where: { response_status: [200, 201, 202, 204, 206, 301, 302, 303, 307, 308] }
    missing_explanation: no answer to the paid request was seen

exceptions:
  - { event: x402.payment.creation_failed, role: client }
  # A fault ends if the same signed payment is sent again, and that time it settles or is served.
  - event: x402.payment.failed
    role: client
    resolved_by:
      - { event: x402.payment.responded, role: client }
      - { event: x402.delivery.ok, role: client }
      - { event: chain.transfer.confirmed }
  - { event: x402.settle.failed, role: client, resolved_by: [{ event: x402.payment.responded, role: client }] }
  # Only these show that the goods did not come. People claim refunds on them.
  - event: x402.delivery.failed
    role: client
    resolved_by: &answered
      - { event: x402.payment.responded, role: client }
      - { event: x402.delivery.ok, role: client }
    finding: paid_not_delivered
    next_step: &claim
      - text: Ask {payee} to deliver {resource} or refund it, and quote transaction {reference}.
      - text: Ask {payee} to deliver or refund, and quote payment {payment_id}.
      - text: Ask the seller to deliver or refund.
  - { event: x402.verify.failed, role: client, resolved_by: *answered, finding: paid_not_delivered, next_step: *claim }
  - event: "x402.*"
    role: client
    where: { delivery: failed }
    resolved_by: *answered
    finding: paid_not_delivered
    next_step: *claim
  # Older runs have no `delivery`, but hold the status or the connection's error.
  - event: x402.payment.failed
    role: client
    where: &error_status
      response_status: [400, 401, 402, 403, 404, 405, 408, 409, 410, 413, 422, 429, 500, 501, 502, 503, 504, 520, 524]
    resolved_by: *answered
    finding: paid_not_delivered
    next_step: *claim
  - event: x402.settle.failed
    role: client
    where: *error_status
    resolved_by: *answered
    finding: paid_not_delivered
    next_step: *claim
  - event: x402.payment.failed
    role: client
    where: { error.name: [TypeError, AbortError, TimeoutError, FetchError] }
    resolved_by: *answered
    finding: paid_not_delivered
    next_step: *claim
  - { event: x402.delivery.unseen, role: client }
  # Haia Trace 0.0.10 takes the text "false" for a success.
  - { event: x402.payment.responded, role: client, where: { settle.success: [false, "false"] } }
  - chain.authorization.expired
  - chain.authorization.canceled
  - chain.transaction.failed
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
      # Capture gives a network one spelling. Older runs may have its v1 name beside its id.
      - event: x402.payment.responded
        role: client
        where: { settle.network: { not: [base, base-sepolia] } }
        field: settle.network
      - event: x402.payment.responded
        role: client
        where: { settle.network: base, requirements.network: { not: "eip155:8453" } }
        field: settle.network
      - event: x402.payment.responded
        role: client
        where: { settle.network: base-sepolia, requirements.network: { not: "eip155:84532" } }
        field: settle.network
    explanation: the seller reports a settlement on another network
  - id: signed-payer
    same:
      - { event: x402.payment.submitted, role: client, field: payment.payer }
      - { event: x402.payment.responded, role: client, field: settle.payer }
    explanation: the seller reports another payer
  - id: one-transaction
    same:
      - event: x402.payment.responded
        role: client
        where: { settle.transaction: { not: "" } }
        field: settle.transaction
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
      limit: { max: [{ event: chain.authorization.expired, field: valid_before }] }
    explanation: the nonce was signed again, with a later deadline than the one that passed
  - id: within-permit
    at_most:
      value: { event: "chain.transfer.*", field: amount }
      limit: &permitted { event: x402.payment.permitted, role: client, field: permit.amount }
    explanation: the chain moved more than the permit allows
    finding: over_permit
    next_step: &over_permit
      - text: Ask {payee} to refund what the permit did not allow, or have the difference approved.
  - id: reported-within-permit
    at_most:
      value: { event: x402.payment.responded, role: client, field: settle.amount }
      limit: *permitted
    explanation: the seller reports more than the permit allows
    finding: over_permit
    next_step: *over_permit

money:
  direction: out
  movements: one
  amount:
    - { event: chain.transfer.confirmed, field: amount }
    - { event: chain.transfer.seen, field: amount }
    # Only `exact` fixes the amount in advance, and there the signed figure outranks the seller's.
    - { event: x402.payment.submitted, role: client, where: { requirements.scheme: exact }, field: requirements.amount }
    - { event: x402.payment.responded, role: client, field: settle.amount }
    - { event: "x402.*", role: client, field: requirements.amount }
  asset:
    - event: chain.transfer.confirmed
      field: asset
      spelt_as: [{ event: "x402.*", role: client, field: requirements.asset }]
    - { event: "x402.*", role: client, field: requirements.asset }
  network:
    - { event: chain.transfer.confirmed, field: network }
    - { event: "x402.*", role: client, field: requirements.network }
  payer:
    - event: chain.transfer.confirmed
      field: payer
      spelt_as:
        - { event: "x402.*", role: client, field: payment.payer }
        - { event: "x402.*", role: client, field: settle.payer }
    - { event: x402.payment.submitted, role: client, field: payment.payer }
    - { event: x402.payment.responded, role: client, field: settle.payer }
  payee:
    - event: chain.transfer.confirmed
      field: payee
      spelt_as: [{ event: "x402.*", role: client, field: requirements.pay_to }]
    - { event: "x402.*", role: client, field: requirements.pay_to }
  reference:
    - { event: chain.transfer.confirmed, field: transaction }
    - { event: chain.transfer.seen, field: transaction }
    - { event: "x402.*", role: client, field: settle.transaction }
  resource: [{ event: "x402.*", role: client, field: resource.url }]
  payment_id:
    - { event: x402.payment.submitted, role: client, field: payment.id }
    # A voucher can be sent again, so it has an id only once it is charged.
    - { event: "x402.*", role: client, field: settle.payment_id }
  purchase_id: [{ event: "x402.*", role: client, field: purchase_id }]
  repeats:
    same:
      - { event: x402.payment.sent, role: client, field: request.hash }
      - { event: x402.payment.sent, role: client, field: request.payer }
    within_seconds: 900
    # A success status is enough, since a program need not read the body. A body that is cut is a fault of its own.
    served:
      - { event: "x402.*", role: client, where: { delivery: begun } }
      - { event: x402.delivery.ok, role: client }
  states:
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
        [{ event: "x402.*", role: client, where: { payment.kind: [permit, delegation, gateway, voucher, other] } }]
    # Once the seller's word is in doubt, so is its amount: all that was signed for may go.
    - state: unknown
      when: [{ event: chain.transfer.missing }, { event: chain.transfer.mismatched }]
      amount: &signed [{ event: x402.payment.submitted, role: client, field: requirements.amount }]
    - { state: unknown, broken: [within-signed-amount, exact-amount, signed-network, signed-payer], amount: *signed }
    - { state: paid, when: [{ event: chain.transfer.seen }] }
    # A buyer does not see a later capture or void.
    - state: held
      when:
        - { event: x402.escrow.ok, role: client, where: { requirements.scheme: auth-capture } }
        - event: x402.payment.responded
          role: client
          where: { requirements.scheme: auth-capture, requirements.payment_flow: escrow }
      unless: [{ event: x402.payment.responded, role: client, where: { requirements.capture_mode: sync } }]
    - state: promised
      when:
        - { event: x402.payment.responded, role: client, where: { settle.deferred: true } }
        - { event: x402.payment.responded, role: client, where: { settle.has_transaction: false } }
        # As older runs say the same.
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
    unknown:
      - when: [{ event: "x402.*", role: client, where: { payment.kind: [gateway, voucher] } }]
        text: >-
          Payments of this kind settle in batches, so the chain cannot tell. Ask {payee} whether it accepted this one before you pay again.
      - when: [{ event: "x402.*", role: client, where: { payment.kind: [permit, delegation, other] } }]
        text: >-
          For this kind of payment, `haia-trace x402 reconcile --rpc "$RPC_URL"` can check only a transaction that the
          seller named. Otherwise ask {payee}, or look at your wallet's transfers, before you pay again.
      - text: >-
          Ask the chain with `haia-trace x402 reconcile --rpc "$RPC_URL"`, using an endpoint for {network}.
          Do not pay again until it answers.
      - text: Ask the chain with `haia-trace x402 reconcile --rpc "$RPC_URL"`. Do not pay again until it answers.

template: circle-transfer
version: 1
description: A transfer into or out of a Circle wallet.

applies_to:
  - { event: "circle.transaction.*", where: { kind: transfer } }

stages:
  - id: submission
    required: true
    match:
      - { event: "circle.transaction.*" }
    missing_explanation: Circle reported no transaction
  - id: confirmation
    description: In a block, which a re-org can still undo.
    required: false
    match:
      - { event: circle.transaction.outbound.confirmed }
      - { event: circle.transaction.inbound.confirmed }
  - id: completion
    required: true
    match: &complete
      - { event: circle.transaction.outbound.complete, where: { kind: transfer } }
      - { event: circle.transaction.inbound.complete, where: { kind: transfer } }
    missing_explanation: Circle has not reported the transfer COMPLETE

exceptions:
  - { event: circle.transaction.outbound.failed, resolved_by: *complete }
  - { event: circle.transaction.inbound.failed, resolved_by: *complete }
  - { event: circle.transaction.outbound.stuck, resolved_by: *complete }
  - { event: circle.transaction.inbound.stuck, resolved_by: *complete }

checks:
  - id: one-amount
    once: &amount { event: "circle.transaction.*", field: amount }
    explanation: Circle reported different amounts for one transfer
  - id: one-payee
    once: &payee { event: "circle.transaction.*", field: destination_address }
    explanation: Circle reported different payees for one transfer

money:
  amount: [*amount]
  asset: [{ event: "circle.transaction.*", field: token_id }]
  network: [{ event: "circle.transaction.*", field: blockchain }]
  payer: [{ event: "circle.transaction.*", field: source_address }]
  payee: [*payee]
  resource: [{ event: "circle.transaction.*", field: ref_id }]
  # Accelerating a transfer changes its hash, so the final one comes first.
  reference:
    - { event: "circle.transaction.*", where: { state: COMPLETE }, field: tx_hash }
    - { event: "circle.transaction.*", where: { state: CONFIRMED }, field: tx_hash }
    - { event: "circle.transaction.*", field: tx_hash }
  payment_id:
    - { event: "circle.transaction.*", where: { state: COMPLETE }, field: payment_key }
    - { event: "circle.transaction.*", where: { state: CONFIRMED }, field: payment_key }
    - { event: "circle.transaction.*", field: id }
  part_of: [{ event: "circle.transaction.inbound.*", field: source_key }]
  # Each verified rule has a twin for test events, which Circle did not sign.
  states:
    - { state: unknown, broken: [one-amount, one-payee] }
    - { state: paid, verified: true, when: *complete, unless: &test [{ event: "circle.*", where: { test: true } }] }
    - { state: paid, when: *complete }
    - state: not_paid
      verified: true
      when: &failed
        - { event: circle.transaction.outbound.failed, where: { kind: transfer } }
        - { event: circle.transaction.inbound.failed, where: { kind: transfer } }
      unless: *test
    - { state: not_paid, when: *failed }
  next_steps:
    unknown: Wait for Circle to report COMPLETE or a failure. If it is STUCK, accelerate or cancel it; do not send another.
    not_paid: Mend the cause, then create a new transfer with a new idempotency key.

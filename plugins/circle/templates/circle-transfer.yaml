template: circle-transfer
version: 2
description: A transfer into or out of a Circle wallet.

applies_to:
  - { event: "circle.transaction.*", where: { kind: transfer } }

global_ids:
  - "(test:)?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"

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
    next_step: &compare Compare transaction {operation} in Circle's console with this receipt.
  - id: one-payee
    once: &payee { event: "circle.transaction.*", field: destination_address }
    explanation: Circle reported different payees for one transfer
    next_step: *compare

money:
  direction:
    - { is: out, when: &outbound [{ event: "circle.transaction.outbound.*" }] }
    - { is: in, when: [{ event: "circle.transaction.inbound.*" }] }
  movements: one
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
  # One hash can carry several transfers, so only Circle's id names a payment. The wallet at the other end has another
  # id for it. That side gives none, and so is paired with a sender by its hash and terms.
  payment_id: [{ event: "circle.transaction.outbound.*", field: id }]
  part_of: [{ event: "circle.transaction.inbound.*", field: source_key }]
  repeats:
    same:
      - { event: "circle.transaction.outbound.*", field: ref_id }
      - { event: "circle.transaction.outbound.*", field: destination_address }
      - { event: "circle.transaction.outbound.*", field: amount }
      - { event: "circle.transaction.outbound.*", field: blockchain }
      - { event: "circle.transaction.outbound.*", field: token_id }
  # Only an event that Circle signed, or that its API gave, has `test: false`.
  states:
    - { state: unknown, broken: [one-amount, one-payee] }
    - state: paid
      verified: true
      when:
        - { event: circle.transaction.outbound.complete, where: &vouched { kind: transfer, test: false } }
        - { event: circle.transaction.inbound.complete, where: *vouched }
    - { state: paid, when: *complete }
    - state: not_paid
      verified: true
      when:
        - { event: circle.transaction.outbound.failed, where: *vouched }
        - { event: circle.transaction.inbound.failed, where: *vouched }
    - state: not_paid
      when:
        - { event: circle.transaction.outbound.failed, where: { kind: transfer } }
        - { event: circle.transaction.inbound.failed, where: { kind: transfer } }
  next_steps:
    unknown:
      - when: [{ event: circle.transaction.outbound.stuck }]
        text: Accelerate or cancel transaction {operation} at Circle; do not send another. Then run `haia-trace circle backfill {operation}`.
      - when: *outbound
        text: Do not send another. Wait for Circle's final word, or ask for it with `haia-trace circle backfill {operation}`.
      - text: Do not count on this money yet. Wait for Circle's final word, or ask for it with `haia-trace circle backfill {operation}`.
    not_paid:
      - when: *outbound
        text: Mend the cause, then create a new transfer with a new idempotency key.
      - text: The money did not arrive. Ask the sender to pay again.

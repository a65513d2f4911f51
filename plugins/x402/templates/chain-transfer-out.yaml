template: chain-transfer-out
version: 1
description: A transfer out of an audited wallet that had no receipt.

applies_to:
  - { event: chain.audit.sent }

# The x402 payment's own id where the chain shows it, so that a receipt which turns up later is the same payment.
global_ids: ["[0-9a-f]{32}"]

stages:
  - id: transfer
    required: true
    match:
      - { event: chain.audit.sent }

exceptions:
  - event: chain.audit.sent
    finding: unrecorded_transfer
    next_step:
      - text: >-
          Find out what sent transaction {reference}. If it was not you, move what is left in {payer} and replace its key.
          If it was a program of yours, add its run or acknowledge this.

money:
  direction: out
  movements: one
  amount: [{ event: chain.audit.sent, field: amount }]
  asset: [{ event: chain.audit.sent, field: asset }]
  network: [{ event: chain.audit.sent, field: network }]
  payer: [{ event: chain.audit.sent, field: payer }]
  payee: [{ event: chain.audit.sent, field: payee }]
  reference: [{ event: chain.audit.sent, field: transaction }]
  # Only where the transaction holds other payments too, so that its hash does not say which this is.
  payment_id:
    - { event: chain.audit.matched, field: payment_id }
    - { event: chain.audit.sent, field: payment_id }
  states:
    - { state: paid, verified: true, when: [{ event: chain.audit.sent }] }

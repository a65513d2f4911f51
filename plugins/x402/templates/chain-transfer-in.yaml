template: chain-transfer-in
version: 1
description: A transfer into an audited wallet that had no receipt.

applies_to:
  - { event: chain.audit.received }

# The x402 payment's own id where the chain shows it, so that a receipt which turns up later is the same payment.
global_ids: ["[0-9a-f]{32}"]

stages:
  - id: transfer
    required: true
    match:
      - { event: chain.audit.received }

money:
  direction: in
  movements: one
  amount: [{ event: chain.audit.received, field: amount }]
  asset: [{ event: chain.audit.received, field: asset }]
  network: [{ event: chain.audit.received, field: network }]
  payer: [{ event: chain.audit.received, field: payer }]
  payee: [{ event: chain.audit.received, field: payee }]
  reference: [{ event: chain.audit.received, field: transaction }]
  # Only where the transaction holds other payments too, so that its hash does not say which this is.
  payment_id:
    - { event: chain.audit.matched, field: payment_id }
    - { event: chain.audit.received, field: payment_id }
  states:
    - { state: paid, verified: true, when: [{ event: chain.audit.received }] }

template: x402-seller
version: 3
description: An x402 payment, as the seller saw it.

applies_to:
  - { event: "x402.*", role: server }

stages:
  - id: request
    required: false
    match:
      - { event: x402.request.protected, role: server }
  - id: verification
    required: true
    match:
      - { event: x402.verify.ok, role: server }
    missing_explanation: no successful verification was seen
  - id: settlement
    required: true
    match:
      - { event: x402.settle.ok, role: server }
    missing_explanation: no successful settlement was seen

exceptions:
  - { event: x402.verify.failed, role: server }
  - event: x402.settle.failed
    role: server
    resolved_by: [{ event: x402.settle.ok, role: server }]
  - { event: x402.payment.canceled, role: server }

checks:
  - id: within-required-amount
    at_most:
      value: { event: x402.settle.ok, role: server, field: settle.amount }
      limit: { event: x402.settle.ok, role: server, field: requirements.amount }
    explanation: more was settled than was required
  - id: settled-once
    once: { event: x402.settle.ok, role: server, field: settle.transaction }
    explanation: the payment was settled in more than one transaction

money:
  amount:
    - { event: x402.settle.ok, role: server, field: settle.amount }
    - { event: "x402.*", role: server, field: requirements.amount }
  asset: [{ event: "x402.*", role: server, field: requirements.asset }]
  network: [{ event: "x402.*", role: server, field: requirements.network }]
  payer: [{ event: x402.verify.ok, role: server, field: verify.payer }]
  payee: [{ event: "x402.*", role: server, field: requirements.pay_to }]
  reference: [{ event: "x402.*", role: server, field: settle.transaction }]
  resource: [{ event: "x402.*", role: server, field: resource.url }]
  states:
    - state: promised
      when: [{ event: x402.settle.ok, role: server, where: { settle.success: true, settle.transaction: "" } }]
    - state: paid
      when: [{ event: x402.settle.ok, role: server, where: { settle.success: true } }]

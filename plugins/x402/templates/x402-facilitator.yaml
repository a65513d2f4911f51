template: x402-facilitator
version: 3
description: An x402 payment, as the facilitator saw it.

applies_to:
  - { event: "x402.*", role: facilitator }

stages:
  - id: verification
    required: true
    match:
      - { event: x402.verify.ok, role: facilitator }
    missing_explanation: no successful verification was seen
  - id: settlement
    required: true
    match:
      - { event: x402.settle.ok, role: facilitator }
    missing_explanation: no successful settlement was seen

exceptions:
  - { event: x402.verify.failed, role: facilitator }
  - event: x402.settle.failed
    role: facilitator
    resolved_by: [{ event: x402.settle.ok, role: facilitator }]

checks:
  - id: within-required-amount
    at_most:
      value: { event: x402.settle.ok, role: facilitator, field: settle.amount }
      limit: { event: x402.settle.ok, role: facilitator, field: requirements.amount }
    explanation: more was settled than was required
  - id: settled-once
    once: { event: x402.settle.ok, role: facilitator, field: settle.transaction }
    explanation: the payment was settled in more than one transaction

money:
  amount:
    - { event: x402.settle.ok, role: facilitator, field: settle.amount }
    - { event: "x402.*", role: facilitator, field: requirements.amount }
  asset: [{ event: "x402.*", role: facilitator, field: requirements.asset }]
  network: [{ event: "x402.*", role: facilitator, field: requirements.network }]
  payer: [{ event: x402.verify.ok, role: facilitator, field: verify.payer }]
  payee: [{ event: "x402.*", role: facilitator, field: requirements.pay_to }]
  reference: [{ event: "x402.*", role: facilitator, field: settle.transaction }]
  resource: [{ event: "x402.*", role: facilitator, field: resource.url }]
  states:
    - state: promised
      when: [{ event: x402.settle.ok, role: facilitator, where: { settle.success: true, settle.transaction: "" } }]
    - state: paid
      when: [{ event: x402.settle.ok, role: facilitator, where: { settle.success: true } }]

template: escrow-arc
version: 2
description: An escrow in Circle's RefundProtocol contract, resolved when all that went in has been released or refunded.

applies_to:
  - { event: escrow.agreement.created }
  - &deposit { event: circle.contract.payment_created }
  - { event: circle.contract.withdrawal }
  - { event: circle.contract.refund }
  - { event: circle.contract.undecoded }
  - event: "circle.transaction.*"
    where:
      function_signature:
        - pay(address,uint256,address)
        - withdraw(uint256[])
        - refundByArbiter(uint256)
        - refundByRecipient(uint256)

global_ids:
  - "(test:)?[A-Z0-9-]+:0x[0-9a-f]{40}"
  - "(test:)?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"

# One log can come by webhook, again with another time, and from the chain. Each has its own way to tell two like
# withdrawals in one transaction apart.
copies:
  - event: "circle.contract.*"
    same: [tx_hash, amount, payment_id, to, recipient, new_refund_to, event_signature]
    apart_by: [index_in_block, log_index, idempotency_key, source]

stages:
  - id: agreement
    description: The app's record of the terms. Circle's logs resolve an escrow without it.
    required: false
    match:
      - { event: escrow.agreement.created }
  - id: deposit
    required: true
    match: [*deposit]
    missing_explanation: no PaymentCreated log was seen
  - id: delivery
    required: false
    match:
      - { event: escrow.work.delivered }
  - id: criteria
    required: false
    match: &criteria
      - { event: escrow.criteria.evaluated }
      - { event: escrow.criteria.assessed }
  - id: review
    required: false
    match:
      - { event: escrow.review.approved }
      - { event: escrow.review.rejected }
  - id: disposition
    required: true
    match:
      - &released { event: circle.contract.withdrawal, where: { nonzero: true } }
      - &refunded { event: circle.contract.refund, where: { nonzero: true } }
    missing_explanation: no amount was seen to be withdrawn or refunded

exceptions:
  - event: circle.transaction.outbound.failed
    resolved_by: &success [*deposit, *released, *refunded, { event: circle.transaction.outbound.complete }]
  - { event: circle.transaction.inbound.failed, resolved_by: *success }
  - { event: escrow.criteria.evaluation_failed, resolved_by: *criteria }
  - &undecoded { event: circle.contract.undecoded }
  # The arbiter paid a refund from its own funds, so the totals can match while a deposit is still locked.
  - { event: circle.contract.debt_accrued, resolved_by: [{ event: circle.contract.debt_settled }] }

checks:
  - id: all-paid-out
    balance:
      in: &deposits [{ event: circle.contract.payment_created, field: amount }]
      out: &payouts
        - &withdrawals { event: circle.contract.withdrawal, field: amount }
        - &refunds { event: circle.contract.refund, field: amount }
    explanation: what came out of the escrow is not what went in
    # Money that is still held is no trouble. Too much coming out breaks the checks below.
    finding: none
  # A withdrawal names its payee and a refund its payment. The deposit names both.
  - id: within-deposits
    covered: { in: *deposits, out: *payouts, per: [to, payment_id] }
    explanation: more came out of the escrow than was seen to go in for that payee
    next_step: &backfill Read the contract's logs from the chain with `haia-trace circle backfill {operation} --rpc URL`.
  - id: refunded-once
    covered: { in: *deposits, out: [*refunds], per: [payment_id] }
    explanation: more was refunded than was seen to go in for that payment
    next_step: *backfill
  # The contract numbers its payments in order, from 0.
  - id: no-deposit-missed
    consecutive: { event: circle.contract.payment_created, field: payment_id, from: 0 }
    explanation: an earlier deposit was not recorded, and may still be locked
    next_step: *backfill
  # A payout of a deposit that was never recorded could otherwise balance a later deposit.
  - id: withdrawn-after-deposit
    before: { first: *deposit, then: *released }
    explanation: money was withdrawn before any deposit that was seen
    next_step: *backfill
  - id: refunded-after-deposit
    before: { first: *deposit, then: *refunded }
    explanation: money was refunded before any deposit that was seen
    next_step: *backfill
  - id: debts-settled
    balance:
      in: [{ event: circle.contract.debt_accrued, field: amount }]
      out: [{ event: circle.contract.debt_settled, field: amount }]
    explanation: the arbiter has not got back what it refunded from its own funds
    next_step: The arbiter is repaid from the payee's next deposits, when anyone calls settleDebt on the contract.

money:
  direction: relayed
  # A refund names its deposit, so refunds are taken out first. A withdrawal takes the payee's oldest of the rest.
  # Only a log that Circle signed, or that was read from the chain, has `test: false`.
  movements:
    - event: circle.contract.payment_created
      field: amount
      state: held
      payer: refund_to
      payee: to
      reference: tx_hash
      verified: &vouched { test: false }
    - event: circle.contract.refund
      field: amount
      state: refunded
      from: held
      same: payment_id
      payer: refund_to
      reference: tx_hash
      verified: *vouched
    - event: circle.contract.withdrawal
      field: amount
      state: paid
      from: held
      same: to
      # The arbiter refunded what had been withdrawn, and was repaid from a later deposit.
      or_later: [{ event: circle.contract.debt_settled }]
      payee: to
      reference: tx_hash
      verified: *vouched
  amount: [{ sum: *deposits }]
  asset: [{ constant: usdc-base-units }]
  network: [{ event: "circle.*", field: blockchain }]
  # One contract can serve many parties, and none of them may be credited with the others' money.
  payer: [{ only: [{ event: circle.contract.payment_created, field: refund_to }] }]
  payee:
    - only:
        - { event: circle.contract.payment_created, field: to }
        - &withdrawers { event: circle.contract.withdrawal, where: { nonzero: true }, field: to }
  reference: [{ event: circle.contract.payment_created, field: tx_hash }]
  payment_id: [{ event: "circle.contract.*", field: payment_key }]
  states:
    - state: unknown
      broken:
        - movements-covered
        - within-deposits
        - refunded-once
        - withdrawn-after-deposit
        - refunded-after-deposit
        - debts-settled
    # What was withdrawn may be the payment that was missed.
    - { state: unknown, when: [*released], broken: [no-deposit-missed] }
    - { state: unknown, when: [*undecoded] }
    - state: unknown
      when: [{ event: circle.contract.debt_accrued }]
      unless: [{ event: circle.contract.debt_settled }]
    - state: paid
      verified: true
      when: [{ event: circle.contract.withdrawal, where: &vouchedPayout { nonzero: true, test: false } }]
      holds: [all-paid-out]
      unless: &unsigned [{ event: "circle.contract.*", where: { unsigned: true } }]
      amount: &withdrawn [{ sum: [*withdrawals] }]
      payee: &withdrawer [{ only: [*withdrawers] }]
    - { state: paid, when: [*released], holds: [all-paid-out], amount: *withdrawn, payee: *withdrawer }
    - state: refunded
      verified: true
      when: [{ event: circle.contract.refund, where: *vouchedPayout }]
      holds: [all-paid-out]
      unless: *unsigned
    - { state: refunded, when: [*refunded], holds: [all-paid-out] }
    - state: held
      verified: true
      when: [{ event: circle.contract.payment_created, where: *vouched }]
      unless: *unsigned
      amount: &locked [{ sum: *deposits, minus: *payouts }]
    - state: held
      when: [{ event: circle.contract.payment_created, where: { nonzero: [true, false] } }]
      amount: *locked
  next_steps:
    held: The payee can withdraw after the release time, and the payee or the arbiter can refund. Do not deposit again.
    unknown:
      - when: [{ event: "circle.contract.*", where: { source: chain } }]
        text: The chain's own logs do not add up for {operation}. Ask the arbiter whether it refunded a payment that was already withdrawn.
      - text: *backfill

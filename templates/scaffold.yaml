# What one operation should look like. Replace the app.* events with your own;
# `haia-trace template events` lists those that the installed packs record.
template: scaffold
version: 1
description: An order that is quoted and then paid.

# `build` uses this template unasked for any operation with one of these events.
applies_to:
  - { event: "app.*" }

# An operation is one run's, unless its whole id fits one of these. Name the ids
# that are unique everywhere, so that a payment which ends after a restart is one.
# global_ids: ["order-[0-9]+"]

# Any one witness under `match` confirms its stage. A witness may also name the
# `role` that saw the event, and payload values that it must have, under `where`.
stages:
  - id: quote
    required: true
    match:
      - { event: app.order.quoted }
    missing_explanation: no quote was seen
  - id: payment
    required: true
    match:
      - { event: app.payment.settled }
    missing_explanation: no settlement was seen

# Faults. Each makes the receipt partial, unless a later event resolves it.
exceptions:
  - app.order.canceled
  - event: app.payment.failed
    resolved_by:
      - { event: app.payment.settled }
  # A `finding` puts the fault in `haia-trace report`, with what to do about it.
  - event: app.delivery.failed
    finding: paid_not_delivered
    next_step: Ask the seller to deliver {operation} again, or to refund it.

# Rules about payload values: same, at_most, balance, covered, consecutive, once
# and before.
checks:
  - id: charged-the-quote
    same:
      - { event: app.order.quoted, field: amount }
      - { event: app.payment.settled, field: amount }
    explanation: the amount charged is not the amount quoted

# Each fact comes from the first value that was observed, and the state from
# the first rule that fits. If none fits, the state is unknown.
money:
  # `out` is money that you pay, and `in` money that you are paid.
  direction: out
  # Or a list of rules, if the money moves in parts, as with a partial refund.
  movements: one
  amount:
    - { event: app.payment.settled, field: amount }
    - { event: app.order.quoted, field: amount }
  asset:
    - { event: app.order.quoted, field: currency }
  states:
    - { state: paid, when: [{ event: app.payment.settled }] }
  next_steps:
    unknown: Find out whether {operation} was charged before paying again.

# What one operation should look like. Replace the app.* events with your own;
# `haia-trace template events` lists those that the installed packs record.
template: scaffold
version: 1
description: An order that is quoted and then paid.

# `build` uses this template unasked for any operation with one of these events.
applies_to:
  - { event: "app.*" }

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

# Rules about payload values: same, at_most, balance, once and before.
checks:
  - id: charged-the-quote
    same:
      - { event: app.order.quoted, field: amount }
      - { event: app.payment.settled, field: amount }
    explanation: the amount charged is not the amount quoted

# Each fact comes from the first value that was observed, and the state from
# the first rule that fits. If none fits, the state is unknown.
money:
  amount:
    - { event: app.payment.settled, field: amount }
    - { event: app.order.quoted, field: amount }
  asset:
    - { event: app.order.quoted, field: currency }
  states:
    - { state: paid, when: [{ event: app.payment.settled }] }

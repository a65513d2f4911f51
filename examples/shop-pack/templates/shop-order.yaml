template: shop-order
version: 2
description: An order that is quoted and then paid by card.

applies_to:
  - { event: "shop.*" }
global_ids: ["order-[0-9]+"]

stages:
  - id: quote
    required: true
    match:
      - { event: shop.order.quoted }
    missing_explanation: no price was seen
  - id: payment
    required: true
    match:
      - { event: shop.payment.settled, where: { final: true } }
    missing_explanation: no final charge was seen

exceptions:
  - shop.order.canceled
  - event: shop.payment.timed_out
    resolved_by:
      - { event: shop.payment.settled, where: { final: true } }
  - event: shop.order.lost
    finding: paid_not_delivered
    next_step: Ask {payee} to send it again or to refund {reference}.

checks:
  - id: charged-the-quote
    same:
      - { event: shop.order.quoted, field: amount }
      - { event: shop.payment.settled, field: amount }
    explanation: the amount charged is not the amount quoted
  - id: charged-once
    once: { event: shop.payment.settled, field: charge }
    explanation: the card was charged more than once

money:
  direction: out
  movements: one
  amount:
    - { event: shop.payment.settled, field: amount }
    - { event: shop.order.quoted, field: amount }
  asset: [{ event: shop.order.quoted, field: currency }]
  payee: [{ event: shop.order.quoted, field: merchant }]
  resource: [{ event: shop.order.quoted, field: item }]
  reference: [{ event: shop.payment.settled, field: charge }]
  states:
    - state: paid
      when: [{ event: shop.payment.settled, where: { final: true } }]
    - state: not_paid
      when: [{ event: shop.order.canceled }]
      unless: [{ event: "shop.payment.*" }]
  next_steps:
    unknown: Ask the card processor about {operation} before paying again.

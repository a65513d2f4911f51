namespaces: [card]

field_sets:
  notice: &notice [notice, charge, amount, currency, merchant]

events:
  card.charge.authorized:
    roles: [payer]
    meaning: The bank set the amount aside.
    fields: [*notice]
  card.charge.captured:
    roles: [payer]
    meaning: The merchant took the money.
    fields: [*notice]
  card.charge.refunded:
    roles: [payer]
    meaning: The merchant gave some or all of the money back.
    fields: [*notice]
  card.charge.declined:
    roles: [payer]
    meaning: The bank refused the charge.
    fields: [*notice, reason]
    reason: [reason]

assets:
  - { asset: USD, symbol: USD, decimals: 2 }

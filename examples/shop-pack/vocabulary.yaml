namespaces: [shop]

events:
  shop.order.quoted:
    roles: [agent]
    meaning: The shop named its price.
    fields: [amount, currency, merchant, item]
  shop.order.canceled:
    roles: [agent]
    meaning: The order was canceled.
    fields: [reason]
    reason: [reason]
  shop.order.lost:
    roles: [agent]
    meaning: The goods never arrived.
  shop.payment.sent:
    roles: [agent]
    meaning: The agent asked for its card to be charged.
  shop.payment.timed_out:
    roles: [agent]
    meaning: The card processor did not answer in time.
  shop.payment.settled:
    roles: [agent]
    meaning: The card processor reported a charge.
    fields: [amount, charge, final]

assets:
  - { asset: EUR, symbol: EUR, decimals: 2 }

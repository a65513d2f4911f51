receipts:
  - operation: card:ch_1
    template: card-charge
    completeness: full
    state: paid
    verified: false
    amount: "5000"
    asset: USD
    payee: books.example.com
    reference: ch_1
    payment_id: ch_1
    direction: out
    missing: []
    faults: []
    violations: []
    findings: []
    movements:
      - state: paid
        amount: "3500"
        verified: false
        payee: books.example.com
        reference: ch_1
      - state: refunded
        amount: "1200"
        verified: false
        payee: books.example.com
        reference: n3
      - state: refunded
        amount: "300"
        verified: false
        payee: books.example.com
        reference: n4
  - operation: card:ch_2
    template: card-charge
    completeness: partial
    state: not_paid
    verified: false
    amount: "9900"
    asset: USD
    payee: maps.example.com
    reference: ch_2
    payment_id: ch_2
    direction: out
    missing: [authorization, capture]
    faults: [card.charge.declined]
    violations: []
    findings: []
  - operation: card:ch_3
    template: card-charge
    completeness: partial
    state: held
    verified: false
    amount: "700"
    asset: USD
    payee: maps.example.com
    reference: ch_3
    payment_id: ch_3
    direction: out
    missing: [capture]
    faults: []
    violations: []
    findings: []
  - operation: card:ch_4
    template: card-charge
    completeness: partial
    state: paid
    verified: false
    amount: "4000"
    asset: USD
    payee: maps.example.com
    reference: ch_4
    payment_id: ch_4
    direction: out
    missing: []
    faults: []
    violations: [within-the-authorization]
    findings: [violation]

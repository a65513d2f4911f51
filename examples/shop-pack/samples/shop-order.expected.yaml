receipts:
  - operation: order-1
    template: shop-order
    completeness: full
    state: paid
    verified: false
    amount: "1250"
    asset: EUR
    payee: shop.example.com
    reference: ch_1
    resource: City map
    direction: out
    missing: []
    faults: []
    violations: []
    findings: []
  - operation: order-2
    template: shop-order
    completeness: partial
    state: paid
    verified: false
    amount: "4000"
    asset: EUR
    payee: shop.example.com
    reference: ch_2
    resource: Postcard
    direction: out
    missing: []
    faults: []
    violations: [charged-the-quote]
    findings: [violation]
  - operation: order-3
    template: shop-order
    completeness: partial
    state: unknown
    verified: false
    amount: "900"
    asset: EUR
    payee: shop.example.com
    resource: Poster
    direction: out
    missing: [payment]
    faults: [shop.payment.timed_out]
    violations: []
    findings: [unknown]

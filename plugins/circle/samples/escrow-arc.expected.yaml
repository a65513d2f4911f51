receipts:
  - operation: ARC-TESTNET:0x5a4176ff4721b2aa3b63698fe2d5bd99b0bca15f
    template: escrow-arc
    completeness: full
    state: paid
    verified: true
    amount: "3000000"
    asset: usdc-base-units
    network: ARC-TESTNET
    payer: "0xa1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1"
    payee: "0xb2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2"
    reference: "0xc28a948f2a66ff90895b7e71632dd7b2f41409b82e50496f6a0d64fffd1e5cfe"
    payment_id: ARC-TESTNET:0x5a4176ff4721b2aa3b63698fe2d5bd99b0bca15f
    direction: relayed
    missing: []
    faults: []
    violations: []
    findings: []
  - operation: ARC-TESTNET:0xe3af2c3884c87c3911232fc6b546807471968d65
    template: escrow-arc
    completeness: full
    state: refunded
    verified: true
    amount: "3000000"
    asset: usdc-base-units
    network: ARC-TESTNET
    payer: "0xa1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1"
    payee: "0xb2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2"
    reference: "0xb002178bc6eaf461c894fd03d3148959cb29fa130860b3085496a1513d64ed68"
    payment_id: ARC-TESTNET:0xe3af2c3884c87c3911232fc6b546807471968d65
    direction: relayed
    missing: []
    faults: []
    violations: []
    findings: []
  - operation: ARC-TESTNET:0xba256ba8d3380d5c0465d0e0cb4029798e9f46b2
    template: escrow-arc
    completeness: partial
    state: held
    verified: true
    amount: "3000000"
    asset: usdc-base-units
    network: ARC-TESTNET
    payer: "0xa1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1"
    payee: "0xb2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2"
    reference: "0x18337a1ebfce0468a5bb8f13e4e52e4d18002ac98cf7cdf363b3a6a7968ac5ea"
    payment_id: ARC-TESTNET:0xba256ba8d3380d5c0465d0e0cb4029798e9f46b2
    direction: relayed
    missing: []
    faults: []
    violations: [all-paid-out]
    findings: []
    movements:
      - state: held
        amount: "3000000"
        verified: true
        payer: "0xa1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1"
        payee: "0xb2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2"
        reference: "0xcbda2c4260e19b44aab84cc981bdbd9a1ffc04d8e7bb8dc0471cd9702bae71cf"
      - state: paid
        amount: "3000000"
        verified: true
        payer: "0xa1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1"
        payee: "0xb2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2"
        reference: "0xee64f774b57d79009ed40baf83e8eb4b214cc92b9d1f07acbf5eadac13003b24"

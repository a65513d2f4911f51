receipts:
  - operation: ad8aef97711d794f3c289cb1565176b1
    template: chain-transfer-out
    completeness: partial
    state: paid
    verified: true
    amount: "250000"
    asset: "0x036cbd53842c5426634e7929541ec2318f3dcf7e"
    network: eip155:84532
    payer: "0xdd6549908b912b0b251dbf4ec2340b08e46ac3bf"
    payee: "0xada21cb6cb373ab8e6b0a44232117228cd0f22fd"
    reference: "0x8408f323305f9a93380c4a9225d1cf1245fb5ee14b61ff71f7ff0ec2b21fc5fa"
    direction: out
    missing: []
    faults: [chain.audit.sent]
    violations: []
    findings: [unrecorded_transfer]

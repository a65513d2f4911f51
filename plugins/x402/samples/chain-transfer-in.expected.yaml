receipts:
  - operation: 7c891081fd1a93e762e4d3da4859670e
    template: chain-transfer-in
    completeness: full
    state: paid
    verified: true
    amount: "5000000"
    asset: "0x036cbd53842c5426634e7929541ec2318f3dcf7e"
    network: eip155:84532
    payer: "0x0000000000000000000000000000000000000000"
    payee: "0xdd6549908b912b0b251dbf4ec2340b08e46ac3bf"
    reference: "0xac844407debdf7cdfc01a75aa47df100c4b333cb2ef9e19efeac641a9c32d792"
    direction: in
    missing: []
    faults: []
    violations: []
    findings: []

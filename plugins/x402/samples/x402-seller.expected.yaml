receipts:
  - operation: 28c8b9091afffdcfbabb3799ed1cd604
    template: x402-seller
    completeness: full
    state: paid
    verified: true
    amount: "10000"
    asset: "0x036CbD53842c5426634e7929541eC2318f3dCF7e"
    network: eip155:84532
    payer: "0xC209ACaC5eDd98b7b078d6e83de4eA15b4Fe9e34"
    payee: "0x332Fe25Df8d2e162eEf70a918ea3F0593f350d51"
    reference: "0xd00e98f0a8aa1bb9ff4520bbce7f741a817af25660ec346b395ac73217ce2c3d"
    resource: http://127.0.0.1:34609/weather
    payment_id: 28c8b9091afffdcfbabb3799ed1cd604
    direction: in
    missing: []
    faults: []
    violations: []
    findings: []
  - operation: 62496353ba3d46231cb4bd010d90fccc
    template: x402-seller
    completeness: partial
    state: not_paid
    verified: true
    amount: "10000"
    asset: "0x036CbD53842c5426634e7929541eC2318f3dCF7e"
    network: eip155:84532
    payer: "0xC209ACaC5eDd98b7b078d6e83de4eA15b4Fe9e34"
    payee: "0x332Fe25Df8d2e162eEf70a918ea3F0593f350d51"
    resource: http://127.0.0.1:34609/forecast
    payment_id: 62496353ba3d46231cb4bd010d90fccc
    direction: in
    missing: [settlement]
    faults: [x402.payment.canceled, x402.delivery.failed, chain.authorization.expired]
    violations: []
    findings: []
  - operation: 56b5008c6a1fd49318f8784107c64299
    template: x402-seller
    completeness: partial
    state: paid
    verified: false
    amount: "10000"
    asset: "0x036CbD53842c5426634e7929541eC2318f3dCF7e"
    network: eip155:84532
    payer: "0x38232B765ccC37580F433D457286Ad6F0C28B1Da"
    payee: "0x0C4d9B54c5f7CfaE3787a5191F3651D769174fa1"
    reference: "0x7452601f777060aa9dcf4271086140e163a53899d41d0cf94cb5a59cfc147ac9"
    resource: http://127.0.0.1:45527/report
    payment_id: 56b5008c6a1fd49318f8784107c64299
    direction: in
    missing: []
    faults: [x402.delivery.failed]
    violations: []
    findings: [paid_not_delivered]

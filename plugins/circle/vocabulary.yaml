# The escrow.* events are an app's own, with whatever types, roles and fields it likes, so they are not listed.
namespaces: [circle]

field_sets:
  transaction: &transaction
    - [id, state, kind, ref_id, operation, blockchain, wallet_id, token_id, amounts, amounts.*, amount, amount_in_usd]
    - [source_address, destination_address, contract_address, function_signature, tx_hash, network_fee, error_reason]
    - [payment_key, source_key, notification_id, source, test, unsigned]
  log: &log
    - [blockchain, contract_address, tx_hash, payment_key, source, test, unsigned]
    - [log_index, idempotency_key, block_number, index_in_block]
  amount: &amount [amount, nonzero]

events:
  circle.transaction.outbound.pending:
    meaning: A wallet's transaction is under way.
    proof: true
    fields: *transaction
  circle.transaction.outbound.stuck:
    meaning: A wallet's transaction is stuck, and may still go through.
    proof: true
    fields: *transaction
    reason: [state]
  circle.transaction.outbound.confirmed:
    meaning: A wallet's transaction is in a block, but not yet final.
    proof: true
    fields: *transaction
  circle.transaction.outbound.complete:
    meaning: A wallet's transaction is final.
    proof: true
    fields: *transaction
  circle.transaction.outbound.failed:
    meaning: A wallet's transaction failed, was denied or was cancelled.
    proof: true
    fields: *transaction
    reason: [state, error_reason]
  circle.transaction.inbound.pending:
    meaning: A transfer to a wallet is under way.
    proof: true
    fields: *transaction
  circle.transaction.inbound.stuck:
    meaning: A transfer to a wallet is stuck, and may still go through.
    proof: true
    fields: *transaction
    reason: [state]
  circle.transaction.inbound.confirmed:
    meaning: A transfer to a wallet is in a block, but not yet final.
    proof: true
    fields: *transaction
  circle.transaction.inbound.complete:
    meaning: A transfer to a wallet is final.
    proof: true
    fields: *transaction
  circle.transaction.inbound.failed:
    meaning: A transfer to a wallet failed, was denied or was cancelled.
    proof: true
    fields: *transaction
    reason: [state, error_reason]
  circle.contract.payment_created:
    meaning: Money was locked in the escrow.
    proof: true
    fields: [*log, *amount, payment_id, to, refund_to, release_timestamp]
  circle.contract.withdrawal:
    meaning: A payee withdrew from the escrow.
    proof: true
    fields: [*log, *amount, to]
  circle.contract.refund:
    meaning: A payment in the escrow was refunded.
    proof: true
    fields: [*log, *amount, payment_id, refund_to]
  circle.contract.withdrawal_fee_paid:
    meaning: Part of an early withdrawal went to the arbiter as a fee.
    proof: true
    fields: [*log, *amount, recipient]
  circle.contract.refund_to_updated:
    meaning: A payment's refund address was changed.
    proof: true
    fields: [*log, payment_id, old_refund_to, new_refund_to]
  circle.contract.debt_accrued:
    meaning: The arbiter paid a refund from its own funds.
    proof: true
    fields: [*log, *amount, recipient, arbiter]
  circle.contract.debt_settled:
    meaning: The arbiter was repaid from a payee's balance.
    proof: true
    fields: [*log, *amount, recipient, arbiter]
  circle.contract.other_log:
    meaning: A contract logged an event that is not one of the escrow's.
    proof: true
    fields: [*log, event_signature]
  circle.contract.undecoded:
    meaning: A log that may have moved money could not be decoded.
    proof: true
    fields: [*log, event_signature, topics, topics.*, data]
    reason: [event_signature]
  circle.notification.unmapped:
    meaning: Circle sent a notification that has no mapping.
    proof: true
    fields:
      - [notification_type, notification_id, id, state, wallet_address, domain, token_address, amount, tx_hash]
      - [test, unsigned]

# Circle's names for chains.
networks:
  - { id: APTOS, name: Aptos }
  - { id: APTOS-TESTNET, name: Aptos Testnet, test: true }
  - { id: ARB, name: Arbitrum }
  - { id: ARB-SEPOLIA, name: Arbitrum Sepolia, test: true }
  - { id: ARC, name: Arc }
  - { id: ARC-TESTNET, name: Arc Testnet, test: true }
  - { id: AVAX, name: Avalanche }
  - { id: AVAX-FUJI, name: Avalanche Fuji, test: true }
  - { id: BASE, name: Base }
  - { id: BASE-SEPOLIA, name: Base Sepolia, test: true }
  - { id: ETH, name: Ethereum }
  - { id: ETH-SEPOLIA, name: Ethereum Sepolia, test: true }
  - { id: EVM, name: an EVM chain }
  - { id: EVM-TESTNET, name: an EVM testnet, test: true }
  - { id: MATIC, name: Polygon }
  - { id: MATIC-AMOY, name: Polygon Amoy, test: true }
  - { id: MONAD, name: Monad }
  - { id: MONAD-TESTNET, name: Monad Testnet, test: true }
  - { id: NEAR, name: NEAR }
  - { id: NEAR-TESTNET, name: NEAR Testnet, test: true }
  - { id: OP, name: Optimism }
  - { id: OP-SEPOLIA, name: Optimism Sepolia, test: true }
  - { id: SOL, name: Solana }
  - { id: SOL-DEVNET, name: Solana Devnet, test: true }
  - { id: UNI, name: Unichain }
  - { id: UNI-SEPOLIA, name: Unichain Sepolia, test: true }
  - { id: "test:ARC-TESTNET", name: a simulated Arc Testnet, test: true }

assets:
  # Contract logs count in base units, and do not name their token.
  - { asset: usdc-base-units, symbol: USDC, decimals: 6 }
  # Wallet transfers count in whole tokens, and name the token by Circle's id.
  - {
      asset: 15dc2b5d-0994-58b0-bf8c-3a0501148ee8,
      symbol: USDC,
      decimals: 0,
      networks: [ARC-TESTNET, "test:ARC-TESTNET"],
    }
  - { asset: ef87c8c3-85de-598a-af50-c5135eecfa74, symbol: USDC, decimals: 0, networks: [ARC-TESTNET] }
  - { asset: 298eebe2-3131-5183-b528-f925f70848d0, symbol: USDC, decimals: 0, networks: [APTOS] }
  - { asset: c87ffcb4-e2cf-5e67-84c6-388c965d2a66, symbol: USDC, decimals: 0, networks: [ARB] }
  - { asset: 4b8daacc-5f47-5909-a3ba-30d171ebad98, symbol: USDC, decimals: 0, networks: [ARB-SEPOLIA] }
  - { asset: 7efdfdbf-1799-5089-a588-31beb97ba755, symbol: USDC, decimals: 0, networks: [AVAX] }
  - { asset: ff47a560-9795-5b7c-adfc-8f47dad9e06a, symbol: USDC, decimals: 0, networks: [AVAX-FUJI] }
  - { asset: aa7bb533-aeb8-535c-bd65-354aed91ea3d, symbol: USDC, decimals: 0, networks: [BASE] }
  - { asset: bdf128b4-827b-5267-8f9e-243694989b5f, symbol: USDC, decimals: 0, networks: [BASE-SEPOLIA] }
  - { asset: b037d751-fb22-5f0d-bae6-47373e7ae3e3, symbol: USDC, decimals: 0, networks: [ETH] }
  - { asset: 5797fbd6-3795-519d-84ca-ec4c5f80c3b1, symbol: USDC, decimals: 0, networks: [ETH-SEPOLIA] }
  - { asset: db6905b9-8bcd-5537-8b08-f5548bdf7925, symbol: USDC, decimals: 0, networks: [MATIC] }
  - { asset: 36b6931a-873a-56a8-8a27-b706b17104ee, symbol: USDC, decimals: 0, networks: [MATIC-AMOY] }
  - { asset: 95401815-48ec-59eb-a06c-8fd1a8e82a8f, symbol: USDC, decimals: 0, networks: [MONAD] }
  - { asset: 63ca9c9c-2f6d-594f-9070-ff2a4042be3a, symbol: USDC, decimals: 0, networks: [OP] }
  - { asset: 33ca4ef6-2500-5d79-82bf-e3036139cc29, symbol: USDC, decimals: 0, networks: [SOL] }
  - { asset: 8fb3cadb-0ef4-573d-8fcd-e194f961c728, symbol: USDC, decimals: 0, networks: [SOL-DEVNET] }

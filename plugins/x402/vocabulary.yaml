# Apps record trace.* events of their own, so only x402.* is closed.
namespaces: [x402]

field_sets:
  resource: &resource [x402_version, resource.url, resource.description, resource.mime_type]
  terms: &terms
    - *resource
    - [requirements.scheme, requirements.network, requirements.asset, requirements.amount]
    - [requirements.pay_to, requirements.max_timeout_seconds, requirements.payment_flow, requirements.capture_mode]
  offer: &offer
    - *resource
    - [error, accepts.*.scheme, accepts.*.network, accepts.*.asset, accepts.*.amount]
    - [accepts.*.pay_to, accepts.*.max_timeout_seconds, accepts.*.payment_flow, accepts.*.capture_mode]
  payment: &payment
    - [payment.id, payment.kind, payment.payer, payment.nonce, payment.valid_before, payment.identifier]
    - [payment.message_hash, payment.fee_payer, payment.blockhash, payment.source, payment.memo, payment.durable_nonce]
  labels: &labels [purchase_id, tags.*]
  step: &step [step.name, step.amount, step.left, step.key, step.payer]
  error: &error [error.name, error.message, error.code]
  verify: &verify [verify.is_valid, verify.payer, verify.invalid_reason]
  settle: &settle
    - [settle.success, settle.transaction, settle.network, settle.payer, settle.amount, settle.error_reason]
    - [settle.deferred, settle.has_transaction, settle.payment_id, phase]

events:
  x402.payment.required:
    roles: [client]
    meaning: The seller asked for payment.
    fields: *offer
  x402.payment.creating:
    roles: [client]
    meaning: The buyer chose terms and began to sign.
    fields: *terms
  x402.payment.submitted:
    roles: [client]
    meaning: The buyer signed a payment.
    fields: [*terms, *payment, *labels]
  x402.payment.sent:
    roles: [client]
    meaning: The paid request was about to leave. Its hash covers the method, the whole URL and the body.
    fields: [request.method, request.hash, request.payer, resource.url, *labels]
  x402.payment.permitted:
    roles: [client]
    meaning: The payment was signed under a permit, which allows up to this amount.
    fields: [permit.id, permit.amount]
  x402.payment.creation_failed:
    roles: [client]
    meaning: The buyer did not sign a payment.
    fields: [*terms, *error, *labels]
    reason: [error.message]
  x402.payment.requested:
    roles: [client]
    meaning: The buyer's MCP client agreed to pay for a tool call.
    fields: [*offer, tool_name]
  x402.payment.responded:
    roles: [client]
    meaning: The seller reported a successful settlement.
    fields: [*terms, *settle, response_status, delivery]
  x402.payment.answered:
    roles: [client]
    meaning: The seller answered, with no word of a settlement.
    fields: [*terms, *error, settle.transaction, response_status, delivery]
  x402.payment.recovered:
    roles: [client]
    meaning: One of the buyer's hooks had the SDK pay for the same thing again.
    fields: [purchase_id]
  x402.payment.failed:
    roles: [client]
    meaning: The paid request ended with no word of a settlement.
    fields: [*terms, *error, response_status, delivery]
    reason: [error.message, error.code]
  x402.request.protected:
    roles: [server]
    meaning: A request reached a route that takes payment.
    routine: true
    fields: [method, path, route_pattern, paid, *terms, *payment, *labels]
  x402.verify.started:
    roles: [server, facilitator]
    meaning: Verification of the payment began.
    fields: [*terms, *payment, *labels]
  x402.verify.ok:
    roles: [server, facilitator]
    meaning: The payment was found valid.
    fields: [*terms, *verify]
  x402.verify.failed:
    roles: [client, server, facilitator]
    meaning: The payment did not pass verification.
    fields: [*terms, *verify, *error, response_status, delivery]
    reason: [verify.invalid_reason, error.message]
  x402.settle.started:
    roles: [server, facilitator]
    meaning: Settlement began.
    fields: [*terms, *payment, *labels, phase]
  x402.settle.ok:
    roles: [server, facilitator]
    meaning: Settlement succeeded.
    fields: [*terms, *settle, *step]
  x402.settle.failed:
    roles: [client, server, facilitator]
    meaning: Settlement failed, or its outcome was not learned.
    fields: [*terms, *settle, *step, *error, response_status, delivery]
    reason: [settle.error_reason, error.message]
  x402.escrow.ok:
    roles: [client, server, facilitator]
    meaning: The money was put on hold. Outside `auth-capture`, only the seller can tell that from an escrow's other steps.
    fields: [*terms, *settle, *step, response_status, delivery]
  x402.capture.ok:
    roles: [server, facilitator]
    meaning: Money that was on hold went to the seller.
    fields: [*terms, *settle, *step]
  x402.void.ok:
    roles: [server, facilitator]
    meaning: Money that was on hold went back to the buyer.
    fields: [*terms, *settle, *step]
  x402.refund.ok:
    roles: [server, facilitator]
    meaning: The seller returned money.
    fields: [*terms, *settle, *step]
  x402.escrow.failed:
    roles: [server, facilitator]
    meaning: A capture, void or refund failed, or its outcome was not learned.
    fields: [*terms, *settle, *step, *error]
    reason: [step.name, settle.error_reason, error.message]
  x402.payment.canceled:
    roles: [server]
    meaning: The seller gave up on a verified payment.
    fields: [*terms, *error, reason, response_status]
    reason: [reason, response_status]
  x402.delivery.ok:
    roles: [client, server]
    meaning: The whole response reached the buyer, or left the seller.
    fields: [response_status]
  x402.delivery.failed:
    roles: [client, server]
    meaning: The goods were not delivered.
    fields: [*error, reason, response_status]
    reason: [reason, response_status]
  x402.delivery.unseen:
    roles: [client]
    meaning: The seller settled before it did the work, and whether the goods came was not seen.
    fields: [reason]
    reason: [reason]
  trace.attached:
    roles: [client, server, facilitator]
    meaning: Capture began.
    routine: true
    fields: [kind, attached.*]
  trace.attach_partial:
    roles: [client, server, facilitator]
    meaning: Capture began, but some hooks were missing.
    fields: [kind, attached.*, missing.*]
  trace.attach_failed:
    roles: [client, server, facilitator]
    meaning: Capture could not begin.
    fields: [kind, missing.*, *error]
  trace.capture_failed:
    roles: [client, server, facilitator]
    meaning: An event could not be captured.
    fields: [hook, *error]

challenges:
  asked: [{ event: x402.request.protected, role: server, where: { paid: false }, field: path }]
  answered: [{ event: x402.request.protected, role: server, where: { paid: true }, field: path }]

# An alias is the network's name in protocol v1. Capture knows the same ones (src/wire/networks.ts).
networks:
  - { id: "eip155:1", name: Ethereum, aliases: [ethereum] }
  - { id: "eip155:11155111", name: Sepolia, aliases: [sepolia], test: true }
  - { id: "eip155:8453", name: Base, aliases: [base] }
  - { id: "eip155:84532", name: Base Sepolia, aliases: [base-sepolia], test: true }
  - { id: "eip155:10", name: Optimism, aliases: [optimism] }
  - { id: "eip155:11155420", name: Optimism Sepolia, aliases: [optimism-sepolia], test: true }
  - { id: "eip155:42161", name: Arbitrum, aliases: [arbitrum] }
  - { id: "eip155:421614", name: Arbitrum Sepolia, aliases: [arbitrum-sepolia], test: true }
  - { id: "eip155:130", name: Unichain, aliases: [unichain] }
  - { id: "eip155:1301", name: Unichain Sepolia, aliases: [unichain-sepolia], test: true }
  - { id: "eip155:480", name: World Chain, aliases: [worldchain] }
  - { id: "eip155:4801", name: World Chain Sepolia, aliases: [worldchain-sepolia], test: true }
  - { id: "eip155:137", name: Polygon, aliases: [polygon] }
  - { id: "eip155:80002", name: Polygon Amoy, aliases: [polygon-amoy], test: true }
  - { id: "eip155:43114", name: Avalanche, aliases: [avalanche] }
  - { id: "eip155:43113", name: Avalanche Fuji, aliases: [avalanche-fuji], test: true }
  - { id: "eip155:2741", name: Abstract, aliases: [abstract] }
  - { id: "eip155:11124", name: Abstract Testnet, aliases: [abstract-testnet], test: true }
  - { id: "eip155:1329", name: Sei, aliases: [sei] }
  - { id: "eip155:1328", name: Sei Testnet, aliases: [sei-testnet], test: true }
  - { id: "eip155:143", name: Monad, aliases: [monad] }
  - { id: "eip155:10143", name: Monad Testnet, aliases: [monad-testnet], test: true }
  - { id: "eip155:988", name: Stable, aliases: [stable] }
  - { id: "eip155:2201", name: Stable Testnet, aliases: [stable-testnet], test: true }
  - { id: "eip155:42220", name: Celo, aliases: [celo] }
  - { id: "eip155:11142220", name: Celo Sepolia, test: true }
  - { id: "eip155:4326", name: MegaETH, aliases: [megaeth] }
  - { id: "eip155:14", name: Flare, aliases: [flare] }
  - { id: "eip155:4689", name: IoTeX, aliases: [iotex] }
  - { id: "eip155:3338", name: Peaq, aliases: [peaq] }
  - { id: "eip155:1514", name: Story, aliases: [story] }
  - { id: "eip155:41923", name: EDU Chain, aliases: [educhain] }
  - { id: "eip155:324705682", name: SKALE Base Sepolia, aliases: [skale-base-sepolia], test: true }
  - { id: "eip155:31612", name: Mezo }
  - { id: "eip155:31611", name: Mezo Testnet, test: true }
  - { id: "eip155:723487", name: Radius }
  - { id: "eip155:72344", name: Radius Testnet, test: true }
  - { id: "eip155:36900", name: ADI Chain }
  - { id: "eip155:190415", name: HPP }
  - { id: "eip155:181228", name: HPP Sepolia, test: true }
  - { id: "eip155:50", name: XDC }
  - { id: "eip155:51", name: XDC Apothem, test: true }
  - { id: "eip155:38833", name: Igra }
  - { id: "eip155:5042", name: Arc }
  - { id: "eip155:5042002", name: Arc Testnet, test: true }
  - { id: "eip155:31337", name: a local chain, test: true }
  - { id: "solana:5eykt4UsFv8P8NJdTREpY1vzqKqZKvdp", name: Solana, aliases: [solana] }
  - { id: "solana:EtWTRABZaYq6iMfeYKouRu166VU2xqa1", name: Solana Devnet, aliases: [solana-devnet], test: true }
  - { id: "solana:4uhcVJyU9pJkvQyS88uRDiswHXSCkY3z", name: Solana Testnet, aliases: [solana-testnet], test: true }

# The default assets of @x402/evm 2.29, under each network's CAIP-2 id and its protocol v1 name.
assets:
  - { asset: "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913", symbol: USDC, decimals: 6, networks: ["eip155:8453", base] }
  - {
      asset: "0x036CbD53842c5426634e7929541eC2318f3dCF7e",
      symbol: USDC,
      decimals: 6,
      networks: ["eip155:84532", base-sepolia],
    }
  - { asset: "0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48", symbol: USDC, decimals: 6, networks: ["eip155:1", ethereum] }
  - {
      asset: "0xB97EF9Ef8734C71904D8002F8b6Bc66Dd9c48a6E",
      symbol: USDC,
      decimals: 6,
      networks: ["eip155:43114", avalanche],
    }
  - {
      asset: "0xFAfDdbb3FC7688494971a79cc65DCa3EF82079E7",
      symbol: MegaUSD,
      decimals: 18,
      networks: ["eip155:4326", megaeth],
    }
  - { asset: "0x754704Bc059F8C67012fEd69BC8A327a5aafb603", symbol: USDC, decimals: 6, networks: ["eip155:143", monad] }
  - {
      asset: "0x534b2f3A21130d7a60830c2Df862319e593943A3",
      symbol: USDC,
      decimals: 6,
      networks: ["eip155:10143", monad-testnet],
    }
  - {
      asset: "0x779Ded0c9e1022225f8E0630b35a9b54bE713736",
      symbol: USDT0,
      decimals: 6,
      networks: ["eip155:988", stable],
    }
  - {
      asset: "0x78Cf24370174180738C5B8E352B6D14c83a6c9A9",
      symbol: USDT0,
      decimals: 6,
      networks: ["eip155:2201", stable-testnet],
    }
  - {
      asset: "0x3c499c542cEF5E3811e1192ce70d8cC03d5c3359",
      symbol: USDC,
      decimals: 6,
      networks: ["eip155:137", polygon],
    }
  - { asset: "0xaf88d065e77c8cC2239327C5EDb3A432268e5831", symbol: USDC, decimals: 6, networks: ["eip155:42161"] }
  - { asset: "0x75faf114eafb1BDbe2F0316DF893fd58CE46AA4d", symbol: USDC, decimals: 6, networks: ["eip155:421614"] }
  - { asset: "0xdD468A1DDc392dcdbEf6db6e34E89AA338F9F186", symbol: mUSD, decimals: 18, networks: ["eip155:31612"] }
  - { asset: "0x118917a40FAF1CD7a13dB0Ef56C86De7973Ac503", symbol: mUSD, decimals: 18, networks: ["eip155:31611"] }
  - { asset: "0x33ad9e4BD16B69B5BFdED37D8B5D9fF9aba014Fb", symbol: SBC, decimals: 6, networks: ["eip155:723487"] }
  - { asset: "0x33ad9e4BD16B69B5BFdED37D8B5D9fF9aba014Fb", symbol: SBC, decimals: 6, networks: ["eip155:72344"] }
  - { asset: "0x9cb8142aEBBcdc60AF7c97Af897A67A8f3CA71C2", symbol: USDC.e, decimals: 6, networks: ["eip155:36900"] }
  - { asset: "0x401eCb1D350407f13ba348573E5630B83638E30D", symbol: USDC.e, decimals: 6, networks: ["eip155:190415"] }
  - { asset: "0x401eCb1D350407f13ba348573E5630B83638E30D", symbol: USDC.e, decimals: 6, networks: ["eip155:181228"] }
  - { asset: "0xfA2958CB79b0491CC627c1557F441eF849Ca8eb1", symbol: USDC, decimals: 6, networks: ["eip155:50"] }
  - { asset: "0xb5AB69F7bBada22B28e79C8FFAECe55eF1c771D4", symbol: USDC, decimals: 6, networks: ["eip155:51"] }
  - { asset: "0xA5b8BF902b2844dA17d4506cc827F7F1681735E7", symbol: USDC, decimals: 6, networks: ["eip155:38833"] }
  - { asset: "0xe7cd86e13AC4309349F30B3435a9d337750fC82D", symbol: USDT0, decimals: 6, networks: ["eip155:14", flare] }
  - { asset: "0xcebA9300f2b948710d2653dD7B07f33A8B32118C", symbol: USDC, decimals: 6, networks: ["eip155:42220", celo] }
  - { asset: "0x48065fbBE25f71C9282ddf5e1cD6D6A887483D5e", symbol: USDT, decimals: 6, networks: ["eip155:42220", celo] }
  - { asset: "0xD2ab3C9A02DBBAB236BfEC45D1d755DF4267F771", symbol: USAT, decimals: 6, networks: ["eip155:42220", celo] }
  - { asset: "0x01C5C0122039549AD1493B8220cABEdD739BC44E", symbol: USDC, decimals: 6, networks: ["eip155:11142220"] }
  - { asset: "0xe15fC38F6D8c56aF07bbCBe3BAf5708A2Bf42392", symbol: USDC, decimals: 6, networks: ["eip155:1329", sei] }
  - {
      asset: "0x4fCF1784B31630811181f670Aea7A7bEF803eaED",
      symbol: USDC,
      decimals: 6,
      networks: ["eip155:1328", sei-testnet],
    }
  - { asset: "0x3600000000000000000000000000000000000000", symbol: USDC, decimals: 6, networks: ["eip155:5042"] }
  - { asset: "0x3600000000000000000000000000000000000000", symbol: USDC, decimals: 6, networks: ["eip155:5042002"] }
  # Circle's USDC on further chains, as @circle-fin/x402-batching 3.3 lists it.
  - {
      asset: "0x0b2C639c533813f4Aa9D7837CAf62653d097Ff85",
      symbol: USDC,
      decimals: 6,
      networks: ["eip155:10", optimism],
    }
  - {
      asset: "0x5fd84259d66Cd46123540766Be93DFE6D43130D7",
      symbol: USDC,
      decimals: 6,
      networks: ["eip155:11155420", optimism-sepolia],
    }
  - {
      asset: "0x078D782b760474a361dDA0AF3839290b0EF57AD6",
      symbol: USDC,
      decimals: 6,
      networks: ["eip155:130", unichain],
    }
  - {
      asset: "0x31d0220469e10c4E71834a79b1f276d740d3768F",
      symbol: USDC,
      decimals: 6,
      networks: ["eip155:1301", unichain-sepolia],
    }
  - {
      asset: "0x79A02482A880bCE3F13e09Da970dC34db4CD24d1",
      symbol: USDC,
      decimals: 6,
      networks: ["eip155:480", worldchain],
    }
  - {
      asset: "0x66145f38cBAC35Ca6F1Dfb4914dF98F1614aeA88",
      symbol: USDC,
      decimals: 6,
      networks: ["eip155:4801", worldchain-sepolia],
    }
  - {
      asset: "0x1c7D4B196Cb0C7B01d743Fbc6116a902379C7238",
      symbol: USDC,
      decimals: 6,
      networks: ["eip155:11155111", sepolia],
    }
  - {
      asset: "0x5425890298aed601595a70AB815c96711a31Bc65",
      symbol: USDC,
      decimals: 6,
      networks: ["eip155:43113", avalanche-fuji],
    }
  - {
      asset: "0x41E94Eb019C0762f9Bfcf9Fb1E58725BfB0e7582",
      symbol: USDC,
      decimals: 6,
      networks: ["eip155:80002", polygon-amoy],
    }
  # The default assets of @x402/svm 2.27.
  - {
      asset: "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v",
      symbol: USDC,
      decimals: 6,
      networks: ["solana:5eykt4UsFv8P8NJdTREpY1vzqKqZKvdp", solana],
    }
  - {
      asset: "Es9vMFrzaCERmJfrF4H2FYD4KCoNkY11McCe8BenwNYB",
      symbol: USDT,
      decimals: 6,
      networks: ["solana:5eykt4UsFv8P8NJdTREpY1vzqKqZKvdp", solana],
    }
  - {
      asset: "2u1tszSeqZ3qBWF3uNGPFc8TzMk2tdiwknnRMWGWjGWH",
      symbol: USDG,
      decimals: 6,
      networks: ["solana:5eykt4UsFv8P8NJdTREpY1vzqKqZKvdp", solana],
    }
  - {
      asset: "2b1kV6DkPAnxd5ixfnxCpjxmKwqjjaYmCZfHsFu24GXo",
      symbol: PYUSD,
      decimals: 6,
      networks: ["solana:5eykt4UsFv8P8NJdTREpY1vzqKqZKvdp", solana],
    }
  - {
      asset: "CASHx9KJUStyftLFWGvEVf59SGeG9sh5FfcnZMVPCASH",
      symbol: CASH,
      decimals: 6,
      networks: ["solana:5eykt4UsFv8P8NJdTREpY1vzqKqZKvdp", solana],
    }
  - {
      asset: "4zMMC9srt5Ri5X14GAgXhaHii3GnPAEERYPJgZJDncDU",
      symbol: USDC,
      decimals: 6,
      networks: ["solana:EtWTRABZaYq6iMfeYKouRu166VU2xqa1", solana-devnet],
    }
  - {
      asset: "4zMMC9srt5Ri5X14GAgXhaHii3GnPAEERYPJgZJDncDU",
      symbol: USDC,
      decimals: 6,
      networks: ["solana:4uhcVJyU9pJkvQyS88uRDiswHXSCkY3z", solana-testnet],
    }
  - {
      asset: "4F6PM96JJxngmHnZLBh9n58RH4aTVNWvDs2nuwrT5BP7",
      symbol: USDG,
      decimals: 6,
      networks: ["solana:EtWTRABZaYq6iMfeYKouRu166VU2xqa1", solana-devnet],
    }
  - {
      asset: "4F6PM96JJxngmHnZLBh9n58RH4aTVNWvDs2nuwrT5BP7",
      symbol: USDG,
      decimals: 6,
      networks: ["solana:4uhcVJyU9pJkvQyS88uRDiswHXSCkY3z", solana-testnet],
    }
  - {
      asset: "CXk2AMBfi3TwaEL2468s6zP8xq9NxTXjp9gjMgzeUynM",
      symbol: PYUSD,
      decimals: 6,
      networks: ["solana:EtWTRABZaYq6iMfeYKouRu166VU2xqa1", solana-devnet],
    }
  - {
      asset: "CXk2AMBfi3TwaEL2468s6zP8xq9NxTXjp9gjMgzeUynM",
      symbol: PYUSD,
      decimals: 6,
      networks: ["solana:4uhcVJyU9pJkvQyS88uRDiswHXSCkY3z", solana-testnet],
    }

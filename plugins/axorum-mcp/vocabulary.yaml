namespaces: [axorum]

field_sets:
  # `network` is axorum, or axorum-sandbox for the stand-in. Amounts are minor units, as text.
  common: &common
    - [transaction, network, ledger, agent]
    - [intent.action, intent.amount, intent.currency, intent.debit, intent.credit]
    - [intent.justification_hash, intent.effect_hash, intent.permit]
  verdict: &verdict [*common, attempt, posted, verdict, policy, replayed, reason]
  failure: &failure [*common, attempt, code, message, status]

# `proof` marks what makes money verified or closes a finding.
events:
  axorum.intent.submitted:
    roles: [agent]
    meaning: An attempt was about to be sent. `minted` says that its id was new, and `new` that a second payment was meant.
    fields:
      - *common
      - [attempt, minted, new, reused_id, withheld, tags.*, entries.**, evidence.*, fulfills.*, rail]
      - [consume_usage.**, meter_usage.**, bill_usage.**]
  axorum.intent.posted:
    roles: [agent]
    proof: true
    meaning: The ledger posted the entries.
    fields: *verdict
  axorum.intent.posted_forbidden:
    roles: [agent]
    proof: true
    meaning: The policy forbade the intent, and the ledger posted it anyway.
    fields: *verdict
    reason: [verdict, reason]
  axorum.intent.refused:
    roles: [agent]
    proof: true
    meaning: The policy forbade the intent, and the ledger recorded the refusal.
    fields: *verdict
    reason: [verdict, reason]
  axorum.intent.rejected:
    roles: [agent]
    meaning: The ledger turned this attempt away.
    fields: *failure
    reason: [code, message]
  axorum.intent.not_sent:
    roles: [agent]
    meaning: This attempt never left.
    fields: *failure
    reason: [code, message]
  axorum.intent.unanswered:
    roles: [agent]
    meaning: This attempt left, and no clear answer came.
    fields: *failure
    reason: [code, message]
  axorum.transaction.found:
    roles: [agent]
    proof: true
    meaning: The ledger's record was read back.
    fields: [*common, posted, verdict]
    reason: [verdict]
  axorum.receipt.received:
    roles: [agent]
    meaning: The ledger sent a signed receipt, which is kept whole and is not verified.
    fields: [*common, attempt, receipt.**, verified]
  axorum.answer.discarded:
    roles: [agent]
    meaning: The caller stopped waiting, so it did not hear how the attempt ended.
    fields: [*common, attempt]
  axorum.permit.used:
    roles: [agent]
    proof: true
    meaning: A payment was signed under this permit.
    fields: [*common, payment_id]

networks:
  - { id: axorum, name: Axorum }
  - { id: axorum-sandbox, name: the Axorum sandbox, test: true }

assets:
  - { asset: USD, symbol: USD, decimals: 2, networks: &ledgers [axorum, axorum-sandbox] }
  - { asset: EUR, symbol: EUR, decimals: 2, networks: *ledgers }
  - { asset: GBP, symbol: GBP, decimals: 2, networks: *ledgers }
  - { asset: JPY, symbol: JPY, decimals: 0, networks: *ledgers }
  - { asset: USDC, symbol: USDC, decimals: 6, networks: *ledgers }

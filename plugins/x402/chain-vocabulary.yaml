# Apps record chain.* events of their own, so the namespace stays open.
namespaces: []

field_sets:
  block: &block [network, asset, block_number]
  transfer: &transfer [*block, transaction, log_index, payer, payee, amount]

events:
  chain.transfer.confirmed:
    meaning: The chain holds the transfer that belongs to this payment.
    proof: true
    fields: *transfer
  chain.transfer.mismatched:
    meaning: The authorization was spent on another transfer than the terms name.
    proof: true
    fields: *transfer
    reason: [amount, payee]
  chain.transfer.missing:
    meaning: The chain does not hold the settlement that was reported.
    proof: true
    fields: [*block, transaction, reason]
    reason: [reason]
  chain.authorization.expired:
    meaning: The authorization expired unused.
    proof: true
    fields: [*block, block_time, valid_before]
  chain.authorization.canceled:
    meaning: The payer canceled the authorization.
    proof: true
    fields: [*block, transaction]

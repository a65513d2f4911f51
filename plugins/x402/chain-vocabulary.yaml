# Apps record chain.* events of their own, so the namespace stays open.
namespaces: []

field_sets:
  # On Solana, block_number is a slot, and log_index counts the transfers of one transaction.
  block: &block [network, asset, block_number]
  transfer: &transfer [*block, transaction, log_index, payer, payee, amount]

events:
  chain.transfer.confirmed:
    meaning: The chain holds the transfer that belongs to this payment.
    proof: true
    fields: *transfer
  chain.transfer.seen:
    meaning: The transfer that belongs to this payment is in a block that is not yet final.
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
    fields: [*block, block_time, valid_before, block_height]
  chain.authorization.canceled:
    meaning: The payer canceled the authorization.
    proof: true
    fields: [*block, transaction]
  chain.transaction.failed:
    meaning: The signed transaction ran and failed, and cannot run again.
    proof: true
    fields: [*block, transaction]
  chain.height.read:
    meaning: The chain was this high after the payment was signed, which bounds how long it can still land.
    proof: true
    fields: [*block, block_height]
  chain.audit.sent:
    meaning: An audit found this transfer out of the wallet, and no receipt for it.
    proof: true
    fields: [*transfer, payment_id]
  chain.audit.received:
    meaning: An audit found this transfer into the wallet, and no receipt for it.
    proof: true
    fields: [*transfer, payment_id]
  chain.audit.matched:
    meaning: A transfer that had no receipt turned out to be this payment.
    proof: true
    fields: [payment_id]
  chain.audit.balanced:
    meaning: The transfers that an audit read add up to the change in the wallet's balance.
    proof: true
    routine: true
    fields: [*block, wallet, opening, opened_at, closing]

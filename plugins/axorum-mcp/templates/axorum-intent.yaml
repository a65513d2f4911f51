template: axorum-intent
version: 2
description: An intent submitted to the Axorum ledger, over all attempts under its transaction id.

applies_to:
  - { event: "axorum.*" }

global_ids: ["txn_[0-7][0-9a-hjkmnp-tv-z]{25}"]

stages:
  - id: submission
    required: true
    match:
      - { event: axorum.intent.submitted }
    missing_explanation: the intent was not seen before it was sent
  # A record that is read back may say only that it posted, and a forbidden intent can post too.
  - id: verdict
    required: true
    match:
      - event: axorum.intent.posted
        where: &known
          verdict: [Permitted, ObligatedPending, ObligatedFulfilled, ForbiddenRecorded, ForbiddenRejected]
      - { event: axorum.intent.posted_forbidden }
      - { event: axorum.intent.refused, where: *known }
      - { event: axorum.transaction.found, where: *known }
    missing_explanation: no known verdict was seen
  - id: posting
    required: true
    match: &posted
      - { event: axorum.intent.posted }
      - { event: axorum.intent.posted_forbidden }
      - { event: axorum.transaction.found, where: { posted: true } }
    missing_explanation: the entries were not seen to post

exceptions:
  - axorum.intent.refused
  - event: axorum.intent.posted_forbidden
    finding: against_policy
    next_step: &breach >-
      The money moved, so do not submit it again. Show `haia-trace axorum transaction {reference}` to whoever owns the
      policy. If the payment was wrong, reverse it with a new intent.
  - event: axorum.transaction.found
    where: { verdict: ForbiddenRecorded }
    finding: against_policy
    next_step: *breach
  - { event: axorum.transaction.found, where: { posted: false } }
  - { event: axorum.intent.rejected, resolved_by: *posted }
  - { event: axorum.intent.not_sent, resolved_by: *posted }
  - event: axorum.intent.unanswered
    resolved_by:
      - { event: axorum.intent.posted }
      - { event: axorum.intent.posted_forbidden }
      - { event: axorum.intent.refused }
      - { event: axorum.transaction.found }
  - event: "axorum.*"
    where: { posted: true, intent.permit: true }
    resolved_by: [{ event: axorum.permit.used }]
    finding: permit_unused
    next_step: >-
      The ledger posted {reference} as a permit, and no payment was signed under it. If the purchase is not made again,
      reverse the entries with a new intent.

checks:
  - id: one-ledger
    once: { event: "axorum.*", field: network }
    explanation: the id was sent to both a sandbox and a real ledger
  - id: one-outcome
    once: { event: "axorum.*", field: posted }
    explanation: the ledger said both that the intent posted and that it did not
  - id: one-payment
    once: { event: axorum.permit.used, field: payment_id }
    explanation: more than one payment was signed under this permit

money:
  direction: out
  movements: one
  # An id that was turned away can be used again with other content, so an attempt that was or may be judged comes first.
  amount:
    - { event: "axorum.*", where: &judged { posted: [true, false] }, field: intent.amount }
    - { event: axorum.intent.unanswered, field: intent.amount }
    - { event: "axorum.*", field: intent.amount }
  asset:
    - { event: "axorum.*", where: *judged, field: intent.currency }
    - { event: axorum.intent.unanswered, field: intent.currency }
    - { event: "axorum.*", field: intent.currency }
  payer:
    - { event: "axorum.*", where: *judged, field: intent.credit }
    - { event: axorum.intent.unanswered, field: intent.credit }
    - { event: "axorum.*", field: intent.credit }
  payee:
    - { event: "axorum.*", where: *judged, field: intent.debit }
    - { event: axorum.intent.unanswered, field: intent.debit }
    - { event: "axorum.*", field: intent.debit }
  resource:
    - { event: "axorum.*", where: *judged, field: intent.action }
    - { event: axorum.intent.unanswered, field: intent.action }
    - { event: "axorum.*", field: intent.action }
  network: [{ event: "axorum.*", field: network }]
  reference: [{ event: "axorum.*", field: transaction }]
  payment_id: [{ event: "axorum.*", field: transaction }]
  part_of: [{ event: axorum.permit.used, field: payment_id }]
  # The hash leaves the justification out, since a model rewords it when it retries. An intent with no entries pays nothing.
  repeats:
    same:
      - { event: "axorum.*", field: agent }
      - { event: "axorum.*", where: { posted: true }, field: intent.effect_hash }
      - { event: axorum.intent.submitted, field: entries.0.account }
    within_seconds: 900
    unless: [{ event: axorum.intent.submitted, where: { new: true } }]
  states:
    - { state: unknown, broken: [one-ledger, one-outcome] }
    # Only a real ledger is a witness.
    - {
        state: paid,
        verified: true,
        when: *posted,
        unless: &sandbox [{ event: "axorum.*", where: { network: axorum-sandbox } }],
      }
    - { state: paid, when: *posted }
    # The ledger keeps a refusal under the id, so every other attempt, earlier or later, gets the same verdict.
    - state: not_paid
      verified: true
      when: &refused
        - { event: axorum.intent.refused }
        - { event: axorum.transaction.found, where: { posted: false } }
      unless: *sandbox
    - { state: not_paid, when: *refused }
    # Any other failure speaks for one attempt. It decides only if the id was minted for that attempt and not used again.
    - state: not_paid
      when:
        - { event: axorum.intent.not_sent }
        # Only the contract's own codes prove that nothing was written. A gateway can put any other in place of a 200.
        - event: axorum.intent.rejected
          where:
            code:
              - attestation
              - capability_mapping
              - forbidden
              - gateway_error
              - invalid_account_id
              - invalid_agent_uri
              - invalid_transaction_id
              - invalid_usage_id
              - multi_currency_mandate_charge
              - no_active_policy
              - not_primary
              - policy_pin_mismatch
              - stale_policy
              - substrate_rejected
              - unauthorized
              - unknown_agent
      when_all: [{ event: axorum.intent.submitted, where: { minted: true } }]
      unless:
        - { event: axorum.intent.submitted, where: { minted: false } }
        - { event: axorum.intent.unanswered }
    - { state: unknown }
  next_steps:
    unknown: >-
      Run `haia-trace axorum transaction {reference}`, or submit the same intent with `--transaction {reference}`, which
      cannot post twice. Never retry under a new id.
    not_paid:
      - when: *refused
        text: The policy refused this intent, and will refuse it again. Change the intent, or ask for the policy to change.
      - text: Nothing posted. Put right what the fault names, then submit the intent again.

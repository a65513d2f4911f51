template: axorum-intent
version: 1
description: An intent submitted to the Axorum ledger, over all attempts under its transaction id.

applies_to:
  - { event: "axorum.*" }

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
  - axorum.intent.posted_forbidden
  - { event: axorum.transaction.found, where: { verdict: ForbiddenRecorded } }
  - { event: axorum.transaction.found, where: { posted: false } }
  - { event: axorum.intent.rejected, resolved_by: *posted }
  - { event: axorum.intent.not_sent, resolved_by: *posted }
  - event: axorum.intent.unanswered
    resolved_by:
      - { event: axorum.intent.posted }
      - { event: axorum.intent.posted_forbidden }
      - { event: axorum.intent.refused }
      - { event: axorum.transaction.found }

checks:
  - id: one-ledger
    once: { event: "axorum.*", field: network }
    explanation: the id was sent to both a sandbox and a real ledger
  - id: one-outcome
    once: { event: "axorum.*", field: posted }
    explanation: the ledger said both that the intent posted and that it did not

money:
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
      when: [{ event: axorum.intent.rejected }, { event: axorum.intent.not_sent }]
      when_all: [{ event: axorum.intent.submitted, where: { minted: true } }]
      unless:
        - { event: axorum.intent.submitted, where: { minted: false } }
        - { event: axorum.intent.unanswered }
    - { state: unknown }
  next_steps:
    unknown: >-
      Submit the same intent with `--transaction REFERENCE`, which cannot post twice, or run
      `haia-trace axorum transaction REFERENCE`. Then build again. Never retry under a new id.
    not_paid: Put right what the fault names first. An intent that the policy refused will be refused again.

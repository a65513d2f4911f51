# The default world of `haia-trace axorum sandbox`. Amounts are in minor units.
parties:
  acme: {}
  globex: {}

accounts:
  cash: { owner: acme, currency: USD, balance: 1000000 }
  supplies: { owner: acme, currency: USD }
  wallet: { owner: acme, currency: USDC, balance: 100000000 }
  services: { owner: acme, currency: USDC }
  globex-cash: { owner: globex, currency: USD }

usages:
  compute: { owner: acme, currency: USD }
  globex-compute: { owner: globex, currency: USD }

# The first rule that fits decides. If none fits, the intent is refused.
rules:
  - { action: post, up_to: 50000, currency: USD, effect: permit }
  - { action: post, up_to: 25000000, currency: USDC, effect: permit }
  - { action: advance, effect: oblige, duty: repay }
  - { action: repay, effect: permit }
  - { action: gift, effect: record }
  - { action: wire, effect: forbid }

import fc from "fast-check";
import { MONEY_STATES, type OperationTemplate, type TraceEvent } from "haia-trace";

export const SEED = { seed: 402, numRuns: 200 };

const eventType = fc.constantFrom("a.one", "a.two", "a.three", "b.one", "b.two");
const role = fc.constantFrom("left", "right");
const amount = fc.constantFrom("1", "2", "2.50", "340282366920938463463374607431768211455", 3, "lots");
const field = fc.constantFrom("amount", "tag");
const few = <Item>(item: fc.Arbitrary<Item>) => fc.array(item, { minLength: 1, maxLength: 3 });
const someOf = (required: object, optional: object) =>
  fc.record({ ...required, ...optional }, { requiredKeys: Object.keys(required) as never[], noNullPrototype: true });

const pattern = { event: fc.oneof({ arbitrary: eventType, weight: 4 }, fc.constant("a.*")) };
const filters = {
  role,
  where: fc.constantFrom(
    { tag: "x" },
    { tag: ["x", "y"] },
    { amount: 3 },
    { tag: { not: "x" } },
    { tag: { not: ["y", 3] } },
  ),
};
const witness = someOf(pattern, filters);
const value = someOf({ ...pattern, field }, filters);
const sum = someOf({ sum: few(value) }, {});
const checkKind = fc.oneof(
  someOf({ same: few(value) }, {}),
  someOf(
    {
      at_most: someOf(
        { value: fc.oneof(value, sum), limit: fc.oneof(value, someOf({ max: few(value) }, {}), fc.constant("2")) },
        {},
      ),
    },
    {},
  ),
  someOf({ balance: someOf({ in: few(value), out: few(value) }, {}) }, {}),
  someOf({ covered: someOf({ in: few(value), out: few(value), per: few(field) }, {}) }, {}),
  someOf({ consecutive: someOf({ ...pattern, field }, { ...filters, from: fc.nat(2) }) }, {}),
  someOf({ once: fc.oneof(witness, value) }, {}),
  // biome-ignore lint/suspicious/noThenProperty: the template language names this key
  someOf({ before: someOf({ first: witness, then: witness }, { within_seconds: fc.nat(3) }) }, {}),
);
const numbered = (prefix: string) => (items: object[]) => items.map((item, at) => ({ id: `${prefix}${at}`, ...item }));
const state = fc.constantFrom(...MONEY_STATES);
const text = fc.constantFrom("Ask.", "Look up {reference} for {operation}.");
const nextStep = fc.oneof(text, few(someOf({ text }, { when: few(witness) })));
const raises = { finding: fc.constantFrom("none", "paid_not_delivered"), next_step: nextStep };
const check = fc.tuple(checkKind, someOf({}, raises)).map(([kind, raised]) => ({ ...kind, ...raised }));
const exception = someOf(pattern, { ...filters, ...raises, resolved_by: few(witness), same: field, while: few(state) });
const direction = fc.constantFrom("out", "in", "relayed");
const movement = someOf(
  { ...pattern, field, state },
  {
    ...filters,
    payer: field,
    payee: field,
    reference: field,
    verified: fc.oneof(fc.boolean(), filters.where),
    from: state,
    same: field,
    or_later: few(witness),
  },
);
const rule = someOf(
  { state },
  {
    verified: fc.boolean(),
    when: few(witness),
    when_all: few(witness),
    unless: few(witness),
    amount: few(someOf({ sum: few(value) }, { minus: few(value) })),
    payee: few(someOf({ only: few(value) }, {})),
  },
);

/** A valid template that may use any part of the language. */
export const anyTemplate = someOf(
  {
    template: fc.constant("generated"),
    version: fc.nat(3),
    stages: few(
      someOf(
        { required: fc.boolean(), match: few(witness) },
        {
          missing_explanation: fc.constant("why"),
          required_if: someOf({ when: few(witness) }, { unless: few(witness) }),
        },
      ),
    ).map(numbered("stage")),
  },
  {
    description: fc.constant("words"),
    applies_to: few(witness),
    exceptions: few(fc.oneof(eventType, exception)),
    global_ids: few(fc.constantFrom("p", "[a-z]+")),
    copies: few(someOf({ ...pattern, same: few(field) }, { ...filters, apart_by: few(field) })),
    checks: few(check).map(numbered("check")),
    money: someOf(
      { states: few(rule) },
      {
        amount: few(fc.oneof(value, sum)),
        asset: fc.constant([{ constant: "USD" }]),
        payee: few(someOf({ ...pattern, field }, { ...filters, spelt_as: few(value) })),
        direction: fc.oneof(direction, few(someOf({ is: direction, when: few(witness) }, {}))),
        movements: fc.oneof(fc.constant("one"), few(movement)),
        repeats: someOf(
          { same: few(value) },
          { within_seconds: fc.nat(9), served: few(witness), unless: few(witness) },
        ),
        next_steps: someOf({}, { unknown: nextStep, paid: nextStep }),
      },
    ),
  },
) as fc.Arbitrary<OperationTemplate>;

/** Events of a few operations, with many ties in time and `seq`. */
export const anyEvents = fc
  .array(
    someOf(
      {
        event_type: eventType,
        second: fc.nat(4),
        seq: fc.nat(2),
        payload: someOf({}, { amount, tag: fc.constantFrom("x", "y", "z") }),
      },
      { role, context_id: fc.constantFrom("p", "q", "é\n") },
    ),
    { maxLength: 24, size: "max" },
  )
  .map((drafts) =>
    drafts.map(({ second, event_type, context_id, seq, role, payload }, at): TraceEvent => {
      const occurred_at = `2026-12-01T09:00:0${second}.000Z`;
      const whole = { event_id: `e${at}`, event_type, occurred_at, context_id, seq, adapter: "test", role, payload };
      return JSON.parse(JSON.stringify(whole));
    }),
  );

export function shuffled<Item>(items: Item[]) {
  return fc.shuffledSubarray(items, { minLength: items.length });
}

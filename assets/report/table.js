import { blocksOf, paymentFrom, unpack } from "./data.js";
import { counted, element, find, findingTags, stateLabel, timeText, withCommas } from "./view.js";

const ROWS_A_PAGE = 25;

function searchText(payment) {
  const receipts = payment.receipts.flatMap(({ operation, template, run, shortfall }) => [
    operation,
    template,
    run,
    shortfall,
  ]);
  payment.searchText ??= [timeText(payment.startedAt), ...Object.values(payment.facts), ...receipts]
    .join("\n")
    .toLowerCase();
  return payment.searchText;
}

function currentFilter() {
  const { text, state, finding, unit } = Object.fromEntries(new FormData(find("#filters")));
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const marks = finding === "any" ? -1 : 1 << Number(finding);
  return (payment) =>
    (!state || payment.state === state) &&
    (!unit || payment.unit === Number(unit)) &&
    (!finding || payment.marks & marks) &&
    words.every((word) => (payment.searchText ?? searchText(payment)).includes(word));
}

function paymentRow(payment, overview) {
  const { facts, receipts, receiptCount } = payment;
  const [title, subtitle] = [facts.resource, facts.payee, receipts[0].operation].filter(Boolean);
  const partial = receipts.filter(({ isFull }) => !isFull).length;
  const verdict = partial === 0 ? "full" : "partial";
  const tags = findingTags(payment, overview);
  const row = element(
    "tr",
    "",
    element("td", "when", timeText(payment.startedAt)),
    element("td", "what", element("button", "clip", title), element("span", "note clip", subtitle)),
    element("td", "amount", facts.amount),
    element("td", "money", stateLabel(payment, overview)),
    element(
      "td",
      "verdict",
      tags[0] ?? element("span", "note", receiptCount > 1 ? `${partial || receiptCount} ${verdict}` : verdict),
    ),
  );
  row.dataset.payment = payment.id;
  return row;
}

export class PaymentTable {
  payments = [];
  #overview;
  #matches = [];
  #start = 0;
  #isLoading = true;

  constructor(overview) {
    this.#overview = overview;
  }

  /** Shows the first block at once, as the whole of a long table takes a moment. */
  async load() {
    for (const [position, block] of blocksOf("payments").entries()) {
      for (const row of await unpack(block)) this.payments.push(paymentFrom(row));
      block.remove();
      if (position === 0) this.filter();
    }
    this.#isLoading = false;
    this.filter();
  }

  filter() {
    this.#matches = this.payments.filter(currentFilter());
    this.#start = 0;
    this.turn(0);
  }

  turn(pages) {
    this.#start += pages * ROWS_A_PAGE;
    const shown = this.#matches.slice(this.#start, this.#start + ROWS_A_PAGE);
    const end = this.#start + shown.length;
    find("#payments tbody").replaceChildren(...shown.map((payment) => paymentRow(payment, this.#overview)));
    find("#newer").disabled = this.#start === 0;
    find("#older").disabled = end === this.#matches.length;
    find("#matches").textContent = this.#isLoading ? "Loading…" : this.#rangeText(end);
  }

  #rangeText(end) {
    const unlisted = this.#overview.total - this.payments.length;
    const range = `${withCommas(this.#start + 1)}–${withCommas(end)} of ${withCommas(this.#matches.length)}`;
    const cut = unlisted > 0 ? ` · ${counted(unlisted, "older payment")} left out of this table` : "";
    return (end > 0 ? range : "No payment matches") + cut;
  }
}

import { messageOf } from "@haia-trace/core/errors";
import { type Address, type Changes, parseAddress, queryWith } from "../model/address.js";
import type { PaymentList } from "../model/contract.js";
import { ROWS_A_PAGE, stretchOffset } from "../model/list.js";
import { detailView } from "../view/detail.js";
import { CLOSED } from "../view/links.js";
import { listView } from "../view/list.js";
import { html } from "../view/markup.js";
import { overviewView, scopeView } from "../view/overview.js";
import type { Answers } from "./answers.js";
import { draw, find } from "./dom.js";
import { fillForm } from "./form.js";
import { closePanel, openPanel } from "./panel.js";

/** Remembers the answer to the last question, so that turning a page does not count everything again. */
class LastAnswer<Answer> {
  #query?: string;
  #answer?: Promise<Answer>;

  to(address: Address, changes: Changes, ask: (address: Address) => Promise<Answer>): Promise<Answer> {
    const query = queryWith(address.params, { ...CLOSED, ...changes });
    if (query !== this.#query || !this.#answer) this.#answer = ask(parseAddress(query));
    this.#query = query;
    return this.#answer;
  }

  forget(): void {
    this.#answer = undefined;
  }
}

/** Draws whatever the browser's address names. */
export class Screen {
  readonly answers: Answers;
  readonly #overview = new LastAnswer<Awaited<ReturnType<Answers["overview"]>>>();
  readonly #list = new LastAnswer<PaymentList>();
  #shown?: { list: PaymentList; address: Address };
  #turn = 0;

  constructor(answers: Answers) {
    this.answers = answers;
  }

  /** Resolves to whether it was drawn: it is not if it fails, or a later address has overtaken it. */
  async show({ isQuiet = false } = {}): Promise<boolean> {
    const turn = ++this.#turn;
    const isCurrent = (): boolean => turn === this.#turn;
    if (!isQuiet) find("main").ariaBusy = "true";
    try {
      await this.#draw(currentAddress(), isCurrent);
      if (isCurrent()) draw("#trouble", false);
      return isCurrent();
    } catch (error) {
      this.forget();
      if (isCurrent()) showTrouble(error, isQuiet);
      return false;
    } finally {
      if (isCurrent()) find("main").ariaBusy = "false";
    }
  }

  forget(): void {
    this.#overview.forget();
    this.#list.forget();
  }

  drawList({ isPrinted }: { isPrinted: boolean }): void {
    if (this.#shown && !find("#payments").hidden)
      draw("#payments", listView(this.#shown.list, this.#shown.address, isPrinted));
  }

  async #draw(address: Address, isCurrent: () => boolean): Promise<void> {
    const { answers } = this;
    const firstPage = String(stretchOffset(address) / ROWS_A_PAGE + 1);
    const [detail, overview, list] = await Promise.all([
      address.params.has("operation") && answers.detail(address),
      this.#overview.to(address, { sort: undefined, page: undefined }, answers.overview),
      this.#list.to(address, { by: undefined, chart: undefined, all: undefined, page: firstPage }, answers.list),
    ]);
    if (!isCurrent()) return;
    this.#shown = { list, address };
    setFiguresHidden(false);
    fillForm(address, overview.about);
    draw("#scope", scopeView(overview));
    draw("#overview", overviewView(overview, address));
    this.drawList({ isPrinted: false });
    if (detail) openPanel(detailView(detail, address));
    else closePanel();
  }
}

export function currentAddress(): Address {
  return parseAddress(location.hash.slice(1));
}

/** Figures that belong to another address must not stand under this one. After a failed refresh they are only old. */
export function showTrouble(error: unknown, keepsFigures = false): void {
  const lead = keepsFigures ? "These figures may be out of date" : "This view cannot be shown";
  draw(
    "#trouble",
    html`${lead}: ${messageOf(error).replace(/[^.?]$/, "$&.")} ${!keepsFigures && html`<a href="#">Show everything</a>`}`,
  );
  if (keepsFigures) return;
  setFiguresHidden(true);
  closePanel();
}

function setFiguresHidden(isHidden: boolean): void {
  for (const selector of ["#scope", "#overview", "#payments"]) find(selector).hidden = isHidden;
}

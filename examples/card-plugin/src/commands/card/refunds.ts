import { amountText, bookFlags, print, safeText, TraceCommand, warnOfCaveats, withView } from "haia-trace/kit";

export default class CardRefunds extends TraceCommand {
  static override summary = "List what each merchant has refunded.";
  static override flags = bookFlags;

  async run(): Promise<void> {
    const { flags } = await this.parse(CardRefunds);
    await withView(this.config, flags, async (book) => {
      warnOfCaveats(await book.caveats());
      const totals = await book.totals({ template: "card-charge", money: "refunded" }, "payee");
      for (const total of totals) await print(safeText(`${total.key}: ${amountText(total.amount, total)}`));
    });
  }
}

import { drawChart } from "./chart.js";
import { blocksOf, unpack } from "./data.js";
import { openPayment } from "./detail.js";
import { PaymentTable } from "./table.js";
import { find } from "./view.js";

function showFinding(finding, table) {
  find("#filters").reset();
  find("#filters").elements.finding.value = finding;
  table.filter();
  find("#payments").scrollIntoView();
}

async function start() {
  document.body.classList.add("scripted");
  const overview = await unpack(blocksOf("overview")[0]);
  if (overview.charts.length > 0) {
    const draw = () => drawChart(overview);
    find("#chart-unit").addEventListener("change", draw);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
    draw();
  }

  const table = new PaymentTable(overview);
  const loaded = table.load();
  find("#filters").addEventListener("input", () => table.filter());
  find("#filters").addEventListener("submit", (event) => event.preventDefault());
  find("#newer").addEventListener("click", () => table.turn(-1));
  find("#older").addEventListener("click", () => table.turn(1));
  document.addEventListener("click", async ({ target }) => {
    if (target === find("#payment")) target.close();
    const { finding, payment: id } = target.closest("[data-finding], [data-payment]")?.dataset ?? {};
    if (finding) showFinding(finding, table);
    if (!id) return;
    await loaded;
    const payment = table.payments.find((listed) => listed.id === Number(id));
    if (payment) await openPayment(payment, overview);
  });
}

start();

import { counted, find } from "./view.js";

export function drawChart({ charts, labels, step, states }) {
  const { name, series } = charts[find("#chart-unit").selectedIndex];
  const style = getComputedStyle(document.body);
  const colour = (variable) => style.getPropertyValue(`--${variable}`);
  const isOneDay = labels[0].slice(0, 11) === labels.at(-1).slice(0, 11);
  const tickText = (index) => (isOneDay && labels[index].slice(11)) || labels[index];
  const barText = ({ dataset, raw }) => ` ${dataset.label}: ${raw.text}, ${counted(raw.count, "payment")}`;
  find("#chart-note").textContent = series.length > 0 ? `${name}, by ${step} (UTC)` : `No ${name} was spent.`;

  Chart.getChart(find("canvas"))?.destroy();
  Chart.defaults.color = colour("faint");
  Chart.defaults.font.family = style.fontFamily;
  const datasets = series.map(({ state, bars }) => ({
    label: states[state].label,
    data: bars,
    backgroundColor: colour(state),
    maxBarThickness: 40,
  }));
  const options = {
    animation: false,
    maintainAspectRatio: false,
    locale: "en-US",
    interaction: { mode: "x", intersect: false },
    scales: {
      x: {
        stacked: true,
        grid: { display: false },
        border: { color: colour("line") },
        ticks: { maxRotation: 0, autoSkipPadding: 32, callback: tickText },
      },
      y: { stacked: true, grid: { color: colour("line") }, border: { display: false }, ticks: { maxTicksLimit: 5 } },
    },
    plugins: {
      legend: { position: "bottom", labels: { boxWidth: 10, boxHeight: 10 } },
      tooltip: { callbacks: { label: barText } },
    },
  };
  new Chart(find("canvas"), { type: "bar", data: { labels, datasets }, options });
}

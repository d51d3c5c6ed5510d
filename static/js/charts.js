// Draws each chart from the table inside it, which is also what a screen reader gets.
import { each } from "./dom.js";

const FONT = "12px Inter, sans-serif";
const TONES = ["--plot", "--ink-3", "--warn", "--good"];
const WHOLE_STEPS = [...Array(12).keys()].flatMap((power) => [1, 2, 5].map((n) => n * 10 ** power));
const compact = new Intl.NumberFormat("en", { notation: "compact" });
const plots = new Set();

// A canvas cannot read light-dark(), so an element resolves the token.
function colour(element, token) {
  return () => {
    element.style.color = `var(${token})`;
    return getComputedStyle(element).color;
  };
}

function read(table) {
  const [head, ...rows] = [...table.rows].map((row) => [...row.cells]);
  const names = head.slice(1).map((cell) => cell.textContent);
  return {
    names,
    labels: rows.map(([label]) => label.textContent),
    columns: names.map((_, n) => rows.map((row) => JSON.parse(row[n + 1].dataset.value))),
  };
}

function tooltip(tip, { names, labels, columns }) {
  return (plot) => {
    const { idx } = plot.cursor;
    tip.hidden = idx === null;
    if (tip.hidden) return;
    const lines = names.map((name, n) => `${name}: ${columns[n][idx]?.toLocaleString("en") ?? "none"}`);
    tip.textContent = [labels[idx], ...lines].join("\n");
    const x = plot.over.offsetLeft + plot.valToPos(idx, "x");
    tip.style.left = `${x > plot.width / 2 ? x - tip.offsetWidth - 16 : x + 16}px`;
  };
}

function series(holder, kind, token) {
  const paint = colour(holder, token);
  if (kind === "line") return { stroke: paint, width: 2 };
  const paths = uPlot.paths.bars({ size: [0.68, 40], radius: 0.12 });
  return { fill: paint, width: 0, paths, points: { show: false } };
}

function options(figure, holder, data) {
  const axis = { font: FONT, stroke: colour(holder, "--ink-3"), ticks: { show: false } };
  const line = { stroke: colour(holder, "--line"), width: 1 };
  const whole = data.columns.flat().every((value) => Number.isInteger(value ?? 0));
  const lastFirst = (plot) => {
    const step = Math.ceil(data.labels.length / Math.max(1, Math.floor(plot.width / 90)));
    return [...data.labels.keys()].filter((n) => (data.labels.length - 1 - n) % step === 0);
  };
  return {
    width: holder.clientWidth,
    height: holder.clientHeight,
    padding: [8, 20, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { show: false } },
    scales: {
      x: { time: false, range: [-0.5, data.labels.length - 0.5] },
      y: { range: (_, low, high) => uPlot.rangeNum(0, high || 1, 0.1, true) },
    },
    axes: [
      { ...axis, size: 28, grid: { show: false }, splits: lastFirst, values: (_, at) => at.map((n) => data.labels[n]) },
      { ...axis, size: 40, space: 26, grid: line, values: (_, at) => at.map(compact.format), ...(whole && { incrs: WHOLE_STEPS }) },
    ],
    series: [{}, ...data.names.map((_, n) => series(holder, figure.dataset.kind, TONES[n % TONES.length]))],
    hooks: { setCursor: [tooltip(figure.querySelector(".chart-tip"), data)] },
  };
}

each(".chart", async (figure) => {
  await document.fonts.load(FONT);
  const holder = figure.querySelector(".chart-plot");
  const data = read(figure.querySelector("table"));
  const plot = new uPlot(options(figure, holder, data), [[...data.labels.keys()], ...data.columns], holder);
  plots.add(plot);
  new ResizeObserver(() => {
    if (holder.isConnected) return plot.setSize({ width: holder.clientWidth, height: holder.clientHeight });
    plots.delete(plot);
    plot.destroy();
  }).observe(holder);
});

document.addEventListener("themechange", () => plots.forEach((plot) => plot.redraw()));

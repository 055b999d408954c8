// Elements and charts. Text only ever becomes a text node or a drawing, never markup.
"use strict";

// Okabe and Ito's palette, which most colour-blind readers can tell apart.
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#999999", "#cc79a7", "#d55e00", "#56b4e9", "#000000"];
const POINTS = ["circle", "rect", "triangle", "rectRot", "rectRounded"];
const INK = "#1c2733";

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.color = "#5a6775";
Chart.defaults.borderColor = "#e9edf1";
Chart.defaults.font.family = "system-ui, sans-serif";
Chart.defaults.plugins.legend.position = "bottom";
Object.assign(Chart.defaults.plugins.legend.labels, { usePointStyle: true, boxWidth: 8, boxHeight: 8 });

const byId = (id) => document.getElementById(id);
const percent = (share) => `${Number((100 * share).toPrecision(2))}%`;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function colourOf(index) {
  return COLOURS[index % COLOURS.length];
}

function addFigure(parent, { title, note }, ...body) {
  const caption = element("figcaption", {}, title, element("span", { className: "note" }, note ?? ""));
  parent.append(element("figure", {}, caption, ...body));
}

function addCanvas(parent, caption) {
  const canvas = element("canvas");
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", caption.title);
  addFigure(parent, caption, element("div", { className: "plot" }, canvas));
  return canvas;
}

// Fills in what every page has: its subject, and the credits at its foot.
function showFrame(words, kind) {
  const say = (role) => words.find((row) => row.role === role).text;
  document.title = [kind, say("title")].filter(Boolean).join(" of ");
  byId("subject").textContent = document.title;
  byId("credit").textContent = `Made by thaw ${say("version")}. Charts by Chart.js, under this licence.`;
  byId("licence").textContent = say("licence");
}

// Draws the low..high of each point that has them.
const whiskers = {
  id: "whiskers",
  afterDatasetDraw({ ctx, data, scales }, { index, meta }) {
    ctx.save();
    ctx.strokeStyle = meta.type === "bar" ? INK : data.datasets[index].borderColor;
    ctx.lineWidth = 1;
    ctx.beginPath();
    data.datasets[index].data.forEach(({ low, high }, at) => {
      if (low != null) {
        ctx.moveTo(meta.data[at].x, scales.y.getPixelForValue(low));
        ctx.lineTo(meta.data[at].x, scales.y.getPixelForValue(high));
      }
    });
    ctx.stroke();
    ctx.restore();
  },
};

// A chart is {title, note, x, y, series: [{label, points: [{x, y, low, high}]}]}. A series may add
// Chart.js options. With `categories`, x is one of those; with `ticks`, the axis marks just those.
function addChart(parent, chart, type, style) {
  const canvas = addCanvas(parent, chart);
  const datasets = chart.series.map(({ points, ...own }, index) => ({
    data: points,
    borderColor: colourOf(index),
    backgroundColor: colourOf(index),
    pointStyle: POINTS[index % POINTS.length],
    ...style,
    ...own,
  }));
  const ends = chart.series
    .flatMap(({ points, hidden }) => (hidden ? [] : points))
    .flatMap(({ y, low, high }) => [low ?? y, high ?? y]);
  const x = { type: "linear", title: { display: Boolean(chart.x), text: chart.x } };
  const y = {
    title: { display: true, text: chart.y },
    suggestedMin: Math.min(...ends),
    suggestedMax: Math.max(...ends),
  };
  if (chart.categories) {
    const ticks = { autoSkip: chart.categories.length > 10 };
    Object.assign(x, { type: "category", labels: chart.categories, offset: true, ticks, grid: { display: false } });
  }
  if (chart.ticks) {
    x.afterBuildTicks = (axis) => (axis.ticks = chart.ticks.map((value) => ({ value })));
  }
  const legend = { display: !chart.hidesLegend };
  new Chart(canvas, { type, data: { datasets }, options: { scales: { x, y }, plugins: { legend } }, plugins: [whiskers] });
}

function addLineChart(parent, chart) {
  addChart(parent, chart, "line", { borderWidth: 2, pointRadius: 3 });
}

function addDotChart(parent, chart) {
  addChart(parent, chart, "line", { showLine: false, pointRadius: 5, backgroundColor: "transparent", pointBorderWidth: 2 });
}

function addBarChart(parent, chart) {
  addChart(parent, chart, "bar", { maxBarThickness: 64 });
}

// `cells` are values by rows; a null is left blank. `scale` spreads the colours.
function addHeatMap(parent, { cells, columns, show, scale = (value) => value, ...caption }) {
  const values = cells.filter((value) => value != null);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const shade = (share) => `hsl(203, 85%, ${97 - 75 * share}%)`;
  const grid = element("div", { className: "heat" });
  grid.style.gridTemplateColumns = `repeat(${columns}, 1fr)`;
  for (const value of cells) {
    const box = element("div", { title: value == null ? "" : show(value) });
    const share = most > least ? (scale(value) - scale(least)) / (scale(most) - scale(least)) : 1;
    box.style.background = value == null ? "#fff" : shade(share);
    grid.append(box);
  }
  const ramp = element("span", { className: "ramp" });
  ramp.style.background = `linear-gradient(to right, ${[0, 0.5, 1].map(shade)})`;
  addFigure(parent, caption, grid, element("div", { className: "note" }, show(least), ramp, show(most)));
}

function clearCharts(parent) {
  parent.querySelectorAll("canvas").forEach((canvas) => Chart.getChart(canvas).destroy());
  parent.replaceChildren();
}

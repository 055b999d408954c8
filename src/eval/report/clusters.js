// Lays out the clusters report. Clusters are numbered from 1, and 0 is noise.
"use strict";

const NOISE_COLOUR = "#c3cbd3";
const MOST_NUMBERED = 30;

// The golden angle keeps any number of hues apart.
const clusterColour = (cluster) => (cluster ? `hsl(${(65 + 137.5 * cluster) % 360}, 70%, 42%)` : NOISE_COLOUR);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function drawNumber(ctx, cluster, x, y) {
  if (cluster > 0 && cluster <= MOST_NUMBERED) {
    Object.assign(ctx, { font: `600 12px ${Chart.defaults.font.family}`, textAlign: "center", textBaseline: "middle" });
    Object.assign(ctx, { fillStyle: INK, strokeStyle: "#fff", lineWidth: 3, lineJoin: "round" });
    ctx.strokeText(cluster, x, y);
    ctx.fillText(cluster, x, y);
  }
}

// `draw` adds to the chart in its own coordinates.
function addDrawing(parent, caption, datasets, options, draw) {
  const afterDatasetsDraw = ({ ctx, scales }) => {
    ctx.save();
    draw(ctx, (x) => scales.x.getPixelForValue(x), (y) => scales.y.getPixelForValue(y));
    ctx.restore();
  };
  options.plugins = { ...options.plugins, legend: { display: false } };
  const plugins = [{ id: "drawing", afterDatasetsDraw }];
  new Chart(addCanvas(parent, caption), { type: "scatter", data: { datasets }, options, plugins });
}

// Gives each branch its steps and a place across the page. Parents come before children.
function layOutTree(branches, steps) {
  const tree = branches.map((branch) => ({ ...branch, steps: [], children: [] }));
  steps.forEach((step) => tree[step.branch].steps.push(step));
  for (const branch of tree.slice(1)) {
    tree[branch.parent].children.push(branch);
    branch.within = branch.cluster || tree[branch.parent].within;
  }
  const leaves = tree.filter((branch) => !branch.children.length);
  const gap = tree[0].size / leaves.length / 2;
  for (const branch of [...tree].reverse()) {
    branch.room = branch.children.reduce((sum, child) => sum + child.room, 0);
    branch.room = Math.max(branch.room, branch.size + gap);
  }
  tree[0].x = tree[0].room / 2;
  for (const { x, room, children } of tree.filter((branch) => branch.children.length)) {
    const stretch = room / (children[0].room + children[1].room);
    children.forEach((child, at) => {
      child.room *= stretch;
      child.x = x + (at ? 1 : -1) * (room - child.room) / 2;
    });
  }
  return tree;
}

function drawBranch(ctx, branch, across, down) {
  let [lambda, size] = [branch.birth, branch.size];
  ctx.fillStyle = branch.within ? clusterColour(branch.within) : NOISE_COLOUR;
  for (const step of branch.steps) {
    const width = Math.max(across(size) - across(0), 1);
    const [top, bottom] = [Math.floor(down(lambda)), Math.ceil(down(step.lambda))];
    ctx.fillRect(across(branch.x) - width / 2, top, width, bottom - top);
    [lambda, size] = [step.lambda, step.size];
  }
  if (branch.children.length) {
    const [left, right] = branch.children;
    ctx.fillStyle = Chart.defaults.color;
    ctx.fillRect(across(left.x), down(left.birth), across(right.x) - across(left.x), 1);
  }
}

function addTree(parent, side, branches, steps) {
  const tree = layOutTree(branches, steps);
  const lambdas = steps.map((step) => step.lambda).filter((lambda) => lambda > 0).sort((a, b) => a - b);
  const [min, max] = [(lambdas[0] ?? 1) / 1.2, (lambdas.at(-1) ?? 1) * 1.2];
  const ticks = { maxTicksLimit: 7, maxRotation: 0, callback: (value) => String(Number(value.toPrecision(2))) };
  const scales = {
    x: { display: false, min: 0, max: tree[0].room },
    y: { type: "logarithmic", reverse: true, min, max, ticks, title: { display: true, text: "density, λ = 1 / distance" } },
  };
  const note = `Width is the number of ${side}s left; the clusters are coloured.`;
  addDrawing(parent, { title: "Condensed tree", note }, [], { scales }, (ctx, across, toPixel) => {
    // Duplicates stay together for ever, which JSON writes as null.
    const down = (lambda) => toPixel(Math.max(lambda ?? max, min));
    tree.forEach((branch) => drawBranch(ctx, branch, across, down));
    tree.forEach(({ cluster, x, steps: own }) => drawNumber(ctx, cluster, across(x), down(own.at(-1).lambda) + 8));
  });
}

function addMap(parent, side, points, total) {
  const groups = new Map();
  for (const point of points) {
    groups.set(point.cluster, groups.get(point.cluster) ?? []).get(point.cluster).push(point);
  }
  const datasets = [...groups].map(([cluster, data]) => ({
    data,
    order: cluster ? 0 : 1,
    backgroundColor: clusterColour(cluster),
    borderWidth: 0,
    pointRadius: cluster ? 2.5 : 2,
  }));
  const axis = (text) => ({ min: -1.1, max: 1.1, ticks: { includeBounds: false }, title: { display: true, text } });
  const label = ({ raw }) => `${raw.name}: ${raw.cluster ? `cluster ${raw.cluster}` : "noise"}`;
  const options = { scales: { x: axis("first component"), y: axis("second component") }, plugins: { tooltip: { callbacks: { label } } } };
  const shown = points.length < total ? `A sample of ${counted(points.length, side)}` : `Each point is one ${side}`;
  const note = `${shown}; noise is grey. Clusters may overlap in this view.`;
  addDrawing(parent, { title: "Map", note }, datasets, options, (ctx, across, down) => {
    for (const [cluster, members] of groups) {
      const mean = (name) => members.reduce((sum, point) => sum + point[name], 0) / members.length;
      drawNumber(ctx, cluster, across(mean("x")), down(mean("y")));
    }
  });
}

function clusterTable(clusters) {
  const words = (tag, text) => element(tag, { className: "words" }, text);
  const numbers = ["Cluster", "Size", "Noise that joins"].map((name) => element("th", {}, name));
  const body = element("tbody");
  for (const row of clusters) {
    const swatch = element("span", { className: "swatch" });
    swatch.style.background = clusterColour(row.cluster);
    const counts = [row.size, row.joined].map((count) => element("td", {}, count));
    const name = element("td", {}, swatch, row.cluster);
    body.append(element("tr", {}, name, ...counts, words("td", row.aspects || "–"), words("td", row.typical)));
  }
  const head = element("tr", {}, ...numbers, words("th", "Key aspects"), words("th", "Typical members"));
  return element("div", { className: "scroll" }, element("table", {}, element("thead", {}, head), body));
}

// Returns the side's part of the headline.
function showSide(data, side, heading) {
  const [clusters, branches, steps, points] = [data.clusters, data.branches, data.steps, data.points].map((rows) =>
    rows.filter((row) => row.side === side),
  );
  const total = branches[0].size;
  const facts = {
    [`${heading} with a history`]: total.toLocaleString("en"),
    Clusters: clusters.length,
    Noise: percent(clusters[0]?.noise ?? 1),
    Silhouette: clusters[0]?.silhouette?.toFixed(2) ?? "–",
  };
  const pairs = Object.entries(facts).map(([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value)));
  const charts = element("div", { className: "charts" });
  const none = element("p", {}, "No clusters were found. A smaller min_cluster_size may find some.");
  const details = clusters.length ? clusterTable(clusters) : none;
  byId("sides").append(element("section", {}, element("h2", {}, heading), element("dl", {}, ...pairs), charts, details));
  addTree(charts, side, branches, steps);
  addMap(charts, side, points, total);
  return `${counted(clusters.length, "cluster")} of ${side}s`;
}

function showReport(data) {
  showFrame(data.words, "thaw clusters");
  byId("verdict").textContent = `${showSide(data, "user", "Users")} and ${showSide(data, "item", "Items")}`;
  document.body.dataset.state = "complete";
}

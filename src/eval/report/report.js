// Lays out the report from the evaluation's tables.
"use strict";

const MEANINGS = {
  all: "Every held-out pair; known and new items compete in one list.",
  warm: "Known users and known items.",
  "new-user": "New users and known items.",
  "new-item": "Known users and new items.",
  "both-new": "New users and new items.",
};

const distinct = (values) => [...new Set(values)];
const decimal = (value) => value.toFixed(4);

// "new-user-5" is {kind: "new-user", level: 5}.
function parseScenario(name) {
  const [, kind, level] = name.match(/^(.*?)(?:-all-but-\d+|-(\d+))?$/);
  return { name, kind, level: Number(level ?? 0) };
}

class Results {
  constructor(data) {
    Object.assign(this, data);
    this.models = distinct(data.metrics.map((row) => row.model));
    this.scenarios = distinct(data.metrics.map((row) => row.scenario)).map(parseScenario);
    this.rows = new Map(data.metrics.map((row) => [`${row.scenario} ${row.metric} ${row.model}`, row]));
    this.mainMetric = this.say("metric")[0];
    this.length = this.mainMetric.split("@")[1];
    this.mainMetrics = distinct([this.mainMetric, "rmse"]).filter((metric) => this.has("all", metric));
    const listed = data.metrics.filter((row) => row.metric.startsWith("tp@"));
    this.lengths = distinct(listed.map((row) => row.metric.split("@")[1]));
  }

  say(role) {
    return this.words.filter((row) => row.role === role).map((row) => row.text);
  }

  find(model, scenario, metric) {
    return this.rows.get(`${scenario} ${metric} ${model}`);
  }

  has(scenario, metric) {
    return this.models.some((model) => this.find(model, scenario, metric));
  }

  // A series for each model, with a point for each of `places` at which `pointOf` finds one.
  // The error of guessing would flatten the others, so it waits for a click on the legend.
  series(metric, places, pointOf) {
    return this.models.map((label) => ({
      label,
      hidden: metric === "rmse" && label === "random" && this.models.length > 1,
      points: places.map((place) => pointOf(label, place)).filter(Boolean),
    }));
  }

  point(x, model, scenario, metric) {
    const row = this.find(model, scenario, metric);
    return row && { x, y: row.value, low: row.low, high: row.high };
  }
}

function figureCell(row) {
  if (!row) {
    return element("td");
  }
  const isTime = row.metric.endsWith("_seconds");
  const interval = row.low == null ? "" : `${row.low.toFixed(3)}–${row.high.toFixed(3)}`;
  const shown = isTime ? row.value.toPrecision(row.value < 100 ? 2 : 5) : decimal(row.value);
  return element("td", { className: row.standing }, shown, element("small", {}, interval));
}

// A long spec may wrap between its settings.
const breakable = (spec) => spec.split(/(?<=[:,])/).flatMap((part) => [part, element("wbr")]);

function showComparison(results, scenario) {
  const listed = ["ndcg", "precision", "recall", "coverage"].map((name) => `${name}@${results.length}`);
  const metrics = [...listed, "rmse", "mae", "auc", "interval_coverage", "train_seconds", "query_seconds"];
  const rowOf = (model, metric) => results.find(model, metric === "train_seconds" ? "all" : scenario, metric);
  const shown = metrics.filter((metric) => results.models.some((model) => rowOf(model, metric)));
  const heading = (name) => element("th", { scope: "col" }, name.replace("_seconds", " (s)").replace("_", " "));
  const rows = results.models.map((model, index) => {
    const swatch = element("span", { className: "swatch" });
    swatch.style.background = colourOf(index);
    const cells = shown.map((metric) => figureCell(rowOf(model, metric)));
    return element("tr", {}, element("th", { scope: "row" }, swatch, ...breakable(model)), ...cells);
  });
  const head = element("thead", {}, element("tr", {}, ...["model", ...shown].map(heading)));
  byId("comparison").replaceChildren(element("table", {}, head, element("tbody", {}, ...rows)));
}

function showTies(results, scenario) {
  const sentences = results.mainMetrics.map((metric) => {
    const pairs = results.comparisons
      .filter((row) => row.scenario === scenario && row.metric === metric && row.distinct === "no")
      .map((row) => `${row.a} and ${row.b}`);
    return pairs.length ? `Cannot be told apart by ${metric}: ${pairs.join("; ")}. ` : "";
  });
  byId("ties").textContent = sentences.join("");
}

function addCurve(results, scenario, title, x, y) {
  const series = results.series(y.metric, results.lengths, (model, length) => {
    const [across, up] = [x, y].map(({ metric }) => results.find(model, scenario, `${metric}@${length}`));
    return across && up && { x: across.value, y: up.value };
  });
  if (series[0].points.length) {
    const lengths = results.lengths.length > 8 ? `${results.lengths[0]} to ${results.lengths.at(-1)}` : results.lengths.join(", ");
    addLineChart(byId("curves"), { title, note: `Lists of ${lengths} items.`, x: x.label, y: y.label, series });
  }
}

function addSpread(results, scenario, metric) {
  const rows = results.folds.filter((row) => row.scenario === scenario && row.metric === metric);
  if (rows.length) {
    const unit = "fold" in rows[0] ? "fold" : "group";
    const parts = distinct(rows.map((row) => row[unit]));
    addDotChart(byId("curves"), {
      title: `Spread of ${metric} over ${unit === "fold" ? "folds" : "groups of users"}`,
      note: unit === "fold" ? "Each fold is trained anew." : "One fold, its users in five groups; --folds 5 runs more.",
      x: unit,
      y: metric,
      categories: parts.map(String),
      series: results.series(metric, parts, (model, part) => {
        const row = rows.find((other) => other.model === model && other[unit] === part);
        return row && { x: String(part), y: row.value };
      }),
    });
  }
}

function showScenario(results, { name, kind, level }) {
  const count = (metric) => results.find(results.models[0], name, metric).value.toLocaleString("en");
  const revealed = level ? ` Newcomers reveal up to ${level}.` : "";
  const skipped = count("skipped_users") === "0" ? "" : ` (${count("skipped_users")} liked none, and have no list)`;
  byId("scenario-meaning").textContent = `${MEANINGS[kind]}${revealed} ${count("pairs")} pairs of ${count("users")} users${skipped}.`;
  showComparison(results, name);
  showTies(results, name);
  clearCharts(byId("curves"));
  addCurve(results, name, "Precision and recall", { metric: "recall", label: "recall" }, { metric: "precision", label: "precision" });
  addCurve(results, name, "ROC", { metric: "fpr", label: "false positive rate" }, { metric: "tpr", label: "true positive rate" });
  results.mainMetrics.forEach((metric) => addSpread(results, name, metric));
}

const titleOf = (metric) => (metric === "rmse" ? "Rating error" : "List quality");
const directionOf = (metric) => (metric === "rmse" ? "Lower is better." : "Higher is better.");

function showScenarios(results) {
  const isFirstOfKind = ({ kind }, at) => results.scenarios.findIndex((other) => other.kind === kind) === at;
  const names = results.scenarios.filter(isFirstOfKind).map(({ name }) => name);
  for (const metric of results.mainMetrics) {
    const series = results.series(metric, names, (model, name) => results.point(name, model, name, metric));
    addBarChart(byId("scenarios"), { title: titleOf(metric), note: directionOf(metric), y: metric, categories: names, series });
  }
}

function showExposure(results) {
  const deserved = results.find(results.models[0], "all", "new_liked")?.value;
  if (deserved > 0) {
    const points = results.models.map((model) => results.point(model, model, "all", `new_shown@${results.length}`));
    const line = { type: "line", borderDash: [6, 4], pointRadius: 0, order: -1 };
    addBarChart(byId("scenarios"), {
      title: "Do new items get shown?",
      note: "When known and new items compete in one list.",
      y: "share of new items",
      categories: results.models,
      series: [
        { label: `in lists of ${results.length}`, points },
        { label: "among the liked", points: results.models.map((x) => ({ x, y: deserved })), ...line },
      ],
    });
  }
}

function showNewcomers(results) {
  const isRated = results.heat.some((cell) => cell.mean != null);
  for (const [kind, who] of [["new-user", "new users"], ["new-item", "new items"]]) {
    const levels = results.scenarios.filter((scenario) => scenario.kind === kind);
    for (const metric of levels.length > 1 ? results.mainMetrics : []) {
      addLineChart(byId("newcomers"), {
        title: `${titleOf(metric)} for ${who}`,
        note: directionOf(metric),
        x: `${isRated ? "ratings" : "pairs"} known`,
        y: metric,
        ticks: levels.map(({ level }) => level),
        series: results.series(metric, levels, (model, { name, level }) => results.point(level, model, name, metric)),
      });
    }
  }
  byId("newcomers").parentElement.hidden = !byId("newcomers").children.length;
}

function showTraining({ curves }) {
  for (const model of distinct(curves.map((row) => row.model))) {
    for (const [metric, title] of [["loss", "Loss"], ["accuracy", "Accuracy"], ["mae", "MAE"]]) {
      const rows = curves.filter((row) => row.model === model && row[metric] != null);
      const series = ["training", "validation"].map((label) => ({
        label,
        points: rows.filter((row) => row.on === label).map((row) => ({ x: row.epoch, y: row[metric] })),
      }));
      if (series[0].points.length) {
        const ticks = rows.length < 50 ? distinct(rows.map((row) => row.epoch)) : undefined;
        addLineChart(byId("training"), { title: `${title} by epoch`, note: model, x: "epoch", y: metric, ticks, series });
      }
    }
  }
  byId("training").parentElement.hidden = !byId("training").children.length;
}

function showData(results) {
  for (const { key, value } of results.facts) {
    const shown = ["users", "items", "pairs"].includes(key) ? Number(value).toLocaleString("en") : value;
    byId("facts").append(element("div", {}, element("dt", {}, key), element("dd", {}, shown)));
  }
  const isRated = results.heat.some((cell) => cell.mean != null);
  const labelOf = ({ label }) => (isRated ? String(Number(Number(label).toPrecision(7))) : label);
  addBarChart(byId("glance"), {
    title: isRated ? "Ratings" : "Events",
    note: isRated ? "How many pairs have each rating." : "How many pairs have each kind.",
    y: "pairs",
    categories: results.distribution.map(labelOf),
    series: [{ label: "pairs", points: results.distribution.map((row) => ({ x: labelOf(row), y: row.count })) }],
    hidesLegend: true,
  });
  const bands = { note: "Users down and items across, in bands, the most active first.", columns: results.heat.at(-1).column + 1 };
  const column = (name) => results.heat.map((cell) => cell[name]);
  addHeatMap(byId("glance"), { title: "Where the matrix is filled", cells: column("density"), show: percent, scale: Math.sqrt, ...bands });
  if (isRated) {
    addHeatMap(byId("glance"), { title: "Mean rating", cells: column("mean"), show: (value) => value.toFixed(2), ...bands });
  }
}

function showReport(data) {
  const results = new Results(data);
  const [verdict, ...findings] = results.say("verdict");
  showFrame(data.words, "thaw evaluation");
  byId("verdict").textContent = verdict;
  byId("findings").append(...findings.map((sentence) => element("li", {}, sentence)));
  const picker = byId("scenario");
  picker.append(...results.scenarios.map(({ name }) => element("option", {}, name)));
  picker.onchange = () => showScenario(results, results.scenarios[picker.selectedIndex]);
  picker.onchange();
  showScenarios(results);
  showExposure(results);
  showNewcomers(results);
  showTraining(results);
  showData(results);
  document.body.dataset.state = "complete";
}

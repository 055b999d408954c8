// The visitor exists only in this page: each list is asked for with all their ratings.
"use strict";

const SHOWN_CHOICES = 6;
const rated = new Map(); // by item id: {title, mark}
const latest = {}; // by part of the page: the number of its newest request
let key = "";
let marks = [];
let choices = [];
let listed = null;

const part = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

async function call(path, body) {
  const headers = { "X-API-Key": key, "Content-Type": "application/json" };
  const options = body ? { method: "POST", body: JSON.stringify(body) } : {};
  const response = await fetch(`api/${path}`, { headers, ...options });
  if (!response.ok) {
    throw Object.assign(new Error(await response.text()), { status: response.status });
  }
  part("trouble").hidden = true;
  return response.json();
}

// Shows the answer unless a newer request for the same part has been made meanwhile.
async function update(name, asking, show) {
  const number = (latest[name] = (latest[name] ?? 0) + 1);
  try {
    const answer = await asking;
    if (number === latest[name]) show(answer);
  } catch (error) {
    const isLocked = error.status === 401;
    part("unlock").hidden = !isLocked;
    part("trouble").hidden = isLocked && !key;
    part("trouble").textContent = isLocked ? "That is not the key." : error.message;
  }
}

function marksFor(facts) {
  if (facts.feedback !== "ratings") {
    return ["like", "dislike"].map((type) => ({ label: type, FeedbackType: type }));
  }
  const [low, high] = facts.scale.match(/-?\d[\d.e+-]*/g).map(Number);
  const values = [0, 1, 2, 3, 4].map((step) => low + ((high - low) * step) / 4);
  const rounded = values.map((value) => (high - low >= 4 ? Math.round(value) : value));
  return [...new Set(rounded.map((value) => Math.min(Math.max(value, low), high)))].map((Value) => ({
    label: String(Number(Value.toPrecision(3))),
    FeedbackType: "rating",
    Value,
  }));
}

function profile() {
  const feedback = [...rated].map(([ItemId, { mark }]) => ({ ...mark, ItemId, label: undefined }));
  return { Feedback: feedback };
}

function rate(id, title, mark) {
  if (rated.get(id)?.mark === mark) rated.delete(id);
  else rated.set(id, { title, mark });
  showChoices();
  refreshList();
  if (!part("search").value.trim()) refreshChoices();
}

function row({ Id, Title, Reason }, isFresh) {
  const title = Title || Id;
  const buttons = marks.map((mark) => {
    const button = element("button", { onclick: () => rate(Id, title, mark) }, mark.label);
    button.setAttribute("aria-label", `${title}: ${mark.label}`);
    button.setAttribute("aria-pressed", rated.get(Id)?.mark === mark);
    return button;
  });
  const words = element("div", {}, element("p", { className: "title" }, title));
  if (Reason) words.append(element("p", { className: "quiet reason" }, Reason));
  const className = isFresh ? "row fresh" : "row";
  return element("li", { className }, words, element("div", { className: "marks" }, ...buttons));
}

function showChoices() {
  part("choices").replaceChildren(...choices.map((entry) => row(entry, false)));
}

function titleOf({ Labels, Comment }) {
  const names = Object.keys(Labels ?? {});
  const name = names.find((one) => /title/i.test(one)) ?? names.find((one) => /name/i.test(one));
  return String(Labels?.[name] ?? Comment);
}

function refreshChoices() {
  const words = part("search").value.trim();
  const asking = words
    ? call(`items?n=${SHOWN_CHOICES}&q=${encodeURIComponent(words)}`).then(({ Items }) =>
        Items.filter((item) => !item.IsHidden).map((item) => ({ Id: item.ItemId, Title: titleOf(item) })),
      )
    : call(`profile/ask?n=${SHOWN_CHOICES}`, profile());
  update("choices", asking, (entries) => {
    choices = entries;
    const found = entries.length ? "The best known matches" : "Nothing matches";
    part("caption").textContent = words ? found : "These would tell the most about you";
    showChoices();
  });
}

function refreshList() {
  const chips = [...rated].map(([id, { title, mark }]) => {
    const options = { title: "Take this back", onclick: () => rate(id, title, mark) };
    return element("li", {}, element("button", options, `${title}: ${mark.label} ×`));
  });
  part("rated").replaceChildren(...chips);
  part("so-far").textContent = rated.size
    ? "From what you rated. Shaded rows have just arrived."
    : "For someone of whom nothing is known yet";
  update("list", call("profile/recommend", profile()), (entries) => {
    const rows = entries.map((entry) => row(entry, rated.size > 0 && listed?.has(entry.Id) === false));
    part("list").replaceChildren(...rows);
    listed = new Set(entries.map((entry) => entry.Id));
  });
}

function start() {
  update("about", call("status"), ({ Model: facts }) => {
    const count = (name) => `${Number(facts[name]).toLocaleString("en")} ${name}`;
    const events = count(facts.feedback === "ratings" ? "ratings" : "events");
    part("about").textContent =
      `The model ${facts.model}, trained on ${events} of ${count("items")} by ${count("users")}`;
    marks = marksFor(facts);
    part("unlock").hidden = true;
    document.querySelector("main").hidden = false;
    refreshChoices();
    refreshList();
  });
}

part("search").oninput = refreshChoices;
part("unlock").onsubmit = (event) => {
  event.preventDefault();
  key = part("key").value.trim();
  start();
};
start();

// The page's filters. An element that they may hide lists its nodes in data-nodes, and in data-facets
// the [severity, component, code] of each thing that is wrong with it.
/* global document, FormData */
"use strict";

const form = document.getElementById("filters");
const severities = ["error", "warning", "info"];

function textOf(element) {
  const heading = element.closest("article")?.querySelector("h3");
  const text = [...element.children, heading].map((it) => it?.textContent).join(" ");
  // A name is matched by itself, and not through the range that it is folded into.
  return text.replace(element.querySelector(".names")?.textContent ?? "", "");
}

function itemOf(element) {
  const text = textOf(element).toLowerCase();
  const { nodes, facets = "[]" } = element.dataset;
  return {
    element,
    text,
    nodes: nodes.split("\n"),
    facets: JSON.parse(facets),
    row: element.matches(".matrix tr"),
  };
}

const items = [...document.querySelectorAll("[data-nodes]")].map(itemOf);
const total = items.reduce((sum, it) => sum + (it.row ? it.nodes.length : 0), 0);

/** The names in an item that pass the filters. */
function passing({ text, nodes, facets }, choice) {
  const wanted = ["severity", "component", "code"].map((name) => choice.get(name));
  const fits = (facet) => wanted.every((it, i) => !it || it === facet[i]);
  if (wanted.some(Boolean) && !facets.some(fits)) return [];
  if (choice.has("troubled") && !facets.some(([badge]) => severities.includes(badge))) return [];
  const words = choice.get("text").toLowerCase().split(/\s+/);
  return nodes.filter((name) =>
    words.every((word) => text.includes(word) || name.toLowerCase().includes(word)),
  );
}

function rowOf(groupRow, name) {
  const row = groupRow.cloneNode(true);
  row.querySelector(".names").textContent = name;
  row.querySelector(".count").remove();
  row.classList.add("single");
  row.hidden = false;
  return row;
}

function apply() {
  const choice = new FormData(form);
  for (const row of document.querySelectorAll(".single")) row.remove();
  let shown = 0;
  for (const item of items) {
    const names = passing(item, choice);
    const apart =
      item.row && item.nodes.length > 1 && (!choice.has("grouped") || names.length < item.nodes.length);
    item.element.hidden = apart || names.length === 0;
    if (apart) item.element.after(...names.map((name) => rowOf(item.element, name)));
    if (item.row) shown += names.length;
  }
  for (const part of document.querySelectorAll("article, .scroll")) {
    const empty = !part.querySelector("[data-nodes]:not([hidden])");
    if (part.matches("article")) part.hidden = empty;
    else part.classList.toggle("empty", empty);
  }
  const count = document.getElementById("shown");
  if (count) count.value = `${shown < total ? `${shown} of ` : ""}${total} node${total === 1 ? "" : "s"}`;
}

form.addEventListener("input", apply);
form.addEventListener("submit", (event) => event.preventDefault());
form.querySelector("button").addEventListener("click", (event) => {
  event.preventDefault();
  form.reset();
  apply();
});
// A link in the matrix may lead to a finding that the filters hide.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (link && document.getElementById(link.hash.slice(1))?.hidden) form.querySelector("button").click();
});
form.hidden = false;

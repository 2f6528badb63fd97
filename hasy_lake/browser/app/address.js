// The page's address, which holds the view, so that a reload, the Back button and a second tab all show the same.

import { hasClasses, update } from "app/state.js";
import { h } from "shared/dom.js";

export const FACETS = ["finding", "class", "source", "split", "page", "region", "writer", "decision"];
const FILTER_TEXTS = ["where", "text", "model", "taken_for", "versus", "right", "like"];
const VIEWS = ["gallery", "map", "models", "draw"];

/** The changes to the address that remove the whole filter. */
export const NO_FILTER = Object.fromEntries([...FACETS, ...FILTER_TEXTS, "lasso"].map((name) => [name, null]));

let query = new URLSearchParams(location.search);

export const get = (name) => query.get(name) ?? "";
export const getAll = (name) => query.getAll(name);
/** Return the view that is shown. The others take classes and square images, so a dataset of texts has only its gallery. */
export const view = () => (hasClasses() && VIEWS.includes(get("view")) ? get("view") : "gallery");

/** Return the filter as the server takes it. */
export function filter() {
  const numbers = get("lasso") ? get("lasso").split("_").map(Number) : [];
  return {
    facets: Object.fromEntries(FACETS.map((facet) => [facet, getAll(facet)])),
    ...Object.fromEntries(FILTER_TEXTS.map((name) => [name, get(name)])),
    map: numbers.length ? get("map") : "",
    lasso: numbers.flatMap((x, place) => (place % 2 ? [] : [[x, numbers[place + 1]]])),
  };
}

/** Return a text that is the same for as long as the filter is. */
export const filterKey = () => JSON.stringify(filter());
export const isFiltered = () => Object.keys(NO_FILTER).some((name) => query.has(name));

/** Return the address with some changes. A value may be a list, and null or an empty text removes its name. */
function changed(changes) {
  const next = new URLSearchParams(query);
  for (const [name, value] of Object.entries(changes)) {
    next.delete(name);
    for (const each of [value].flat().filter(Boolean)) next.append(name, each);
  }
  return next;
}

/** Change the address. With `replace`, the Back button passes over the address that it had. */
export function go(changes, { replace = false } = {}) {
  const next = changed(changes);
  if (`${next}` === `${query}`) return;
  history[replace ? "replaceState" : "pushState"](null, "", `?${(query = next)}`);
  update();
}

/** Show another dataset, in the same view and with nothing else kept. */
export function goToDataset(dataset) {
  const others = [...query.keys()].filter((name) => name !== "token" && name !== "view");
  go({ ...Object.fromEntries(others.map((name) => [name, null])), dataset });
}

/** Make a link that changes the address. It can also be opened in another tab. */
export function link(selector, changes, ...children) {
  const element = h(selector, ...children);
  const aim = () => (element.href = `?${changed(changes)}`);
  aim();
  element.addEventListener("pointerdown", aim);
  element.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes);
  });
  return element;
}

/** Make a link to the gallery with another filter. */
export function galleryLink(selector, chosen, ...children) {
  return link(selector, { ...NO_FILTER, view: null, row: null, ...chosen }, ...children);
}

addEventListener("popstate", () => {
  query = new URLSearchParams(location.search);
  update();
});

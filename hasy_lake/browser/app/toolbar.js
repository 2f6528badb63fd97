// The bar above the gallery and the map: the number of rows, the condition, and each part of the filter as a chip.

import { selectAll } from "app/acting.js";
import { FACETS, filterKey, get, getAll, go, isFiltered, link, NO_FILTER, view } from "app/address.js";
import { SIZES } from "app/gallery.js";
import { classNamed, showsSuggestions } from "app/rows.js";
import { FACET_TITLES, facetValue, showSidebar, toggleFacet } from "app/sidebar.js";
import { hasTexts, state, watch } from "app/state.js";
import { fill, h, prose } from "shared/dom.js";
import { counted, number } from "shared/format.js";
import { icon } from "shared/icons.js";
import { bindKeys } from "shared/keys.js";

const SORTS = {
  reading: "Reading order", shuffle: "Shuffled", doubt: "Most doubtful", unusual: "Most unusual", copies: "Copies together",
  class: "By class", shortest: "Shortest text", longest: "Longest text", id: "By id",
};
const TYPING_MILLISECONDS = 200;

/** Make a menu of `choices`, which maps values to titles, that shows and sets one name of the address. */
export function menu(title, name, choices, chosen = get(name), alsoChanged = {}) {
  const options = Object.entries(choices).map(([value, text]) => h("option", { value, selected: value === chosen }, text));
  function onchange({ target }) {
    go({ [name]: target.value, ...alsoChanged });
    target.blur(); // The keys go back to the rows.
  }
  return h("select.field", { "aria-label": title, title, onchange }, options);
}

/** Make the toolbar. `mapMenus` holds the map's own controls. */
export function toolbar(mapMenus) {
  const count = h("p.count.number", { role: "status" });
  const galleryMenus = h("div.menus");
  const chips = h("div.chips");
  const error = h("p.notice.bad", { role: "alert" });
  const caveat = h("p.notice.warn.caveat");
  const filterButton = h("button.button.narrow-only", { onclick: () => showSidebar(true) }, icon("filter"), "Filter");

  watch(() => [state.matches, state.filterError], () => {
    const [matched, all] = [state.matches?.order.length, state.dataset?.rows];
    fill(count, state.matches && !state.filterError && (matched === all ? h("strong", counted(all, "row")) : [h("strong", number(matched)), h("span.quiet", ` of ${number(all)}`)]));
    error.hidden = !state.filterError;
    fill(error, prose(state.filterError?.message ?? ""));
  });
  watch(() => [get("sort"), get("size"), get("like"), view(), state.dataset], () => {
    [galleryMenus.hidden, mapMenus.hidden] = [view() === "map", view() !== "map"];
    const sizes = Object.fromEntries(Object.keys(SIZES).map((size) => [size, size[0].toUpperCase() + size.slice(1)]));
    const sorts = Object.fromEntries((state.dataset?.sorts ?? []).map((sort, place) => [place ? sort : "", SORTS[sort]]));
    fill(galleryMenus, !get("like") && menu("Order", "sort", sorts), h("span.wide-only", menu("Size", "size", sizes, get("size") || "medium")));
  });
  watch(() => [filterKey(), state.dataset], () => {
    chips.hidden = !isFiltered();
    const buttons = h("span.chip-actions", link("a.button.plain", NO_FILTER, "Clear"), h("button.button.plain", { onclick: selectAll }, "Select all"));
    fill(chips, state.dataset && [filterChips(), buttons]);
  });
  watch(() => [state.dataset, showsSuggestions()], () => {
    const text = showsSuggestions() && state.dataset?.caveat;
    fill(caveat, text).hidden = !text;
  });
  return h("div.toolbar", h("div.controls", filterButton, count, searchField(), conditionField(), galleryMenus, mapMenus), chips, error, caveat);
}

/** Make the field that searches the texts as one types. */
function searchField() {
  const title = "Search the texts";
  const input = h("input.field.search", { type: "search", dir: "auto", placeholder: title, "aria-label": title, autocapitalize: "off", autocorrect: "off", spellcheck: "false" });
  let timer = 0;
  const search = () => go({ text: input.value }, { replace: Boolean(get("text")) });
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(search, TYPING_MILLISECONDS);
  });
  input.addEventListener("keydown", ({ key, isComposing }) => {
    if (key !== "Enter" || isComposing) return;
    clearTimeout(timer);
    search();
    input.blur();
  });
  watch(() => [get("text")], () => input.value === get("text") || (input.value = get("text")));
  watch(() => [hasTexts()], () => (input.hidden = !hasTexts()));
  bindKeys("Go to", [{ keys: ["s"], title: "The search", when: () => input.checkVisibility(), run: () => input.select() }], hasTexts);
  return input;
}

function conditionField() {
  const attributes = { "aria-label": "Condition", autocapitalize: "off", autocomplete: "off", spellcheck: "false", enterkeyhint: "search" };
  const input = h("input.field", attributes);
  input.addEventListener("keydown", ({ key }) => {
    if (key === "Enter") go({ where: input.value.trim() });
    if (key === "Escape") input.value = get("where");
    if (key === "Enter" || key === "Escape") input.blur();
  });
  watch(() => [get("where")], () => (input.value = get("where")));
  watch(() => [state.filterError], () => state.filterError && get("where") && input.focus());
  watch(() => [state.dataset], () => {
    const example = hasTexts() ? "length(text) < 5" : state.dataset?.columns.includes("doubt") ? "doubt > 0.9" : "copies > 1";
    input.placeholder = `a condition, such as ${example}`;
    input.title = `A condition in SQL, over ${state.dataset?.columns.join(", ")}`;
  });
  bindKeys("Go to", [{ keys: ["/"], title: "The condition", when: () => input.checkVisibility(), run: () => input.select() }]);
  return h("label.condition", h("span", "where"), input);
}

function filterChips() {
  const chip = (title, value, remove) => h("button.chip", { title: "Remove", onclick: remove }, h("span.quiet", title), value, icon("close"));
  const without = (...names) => () => go(Object.fromEntries(names.map((name) => [name, null])));
  const text = (value) => h("span.clip", value);
  const right = { first: get("model"), second: get("versus"), neither: "neither" }[get("right")];
  const withoutModel = without("model", "taken_for", "versus", "right");
  return [
    FACETS.map((facet) => getAll(facet).map((value) => chip(FACET_TITLES[facet], facetValue(facet, value), () => toggleFacet(facet, value)))),
    get("text") && chip("Text has", h("bdi.clip", get("text")), without("text")),
    get("where") && chip("Where", text(get("where")), without("where")),
    get("model") && !get("versus") && chip("Misread by", text(get("model")), withoutModel),
    get("taken_for") && chip("Taken for", classNamed(get("taken_for")), without("taken_for")),
    get("versus") && chip("Differ", text(`${get("model")} and ${get("versus")}`), withoutModel),
    right && chip("Right", text(right), without("right")),
    get("lasso") && chip("Lasso on", text(get("map")), without("lasso")),
    get("like") && chip("Most like", text(get("like")), without("like")),
  ].filter(Boolean);
}

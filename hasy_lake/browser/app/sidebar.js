// The facets of the filter, each value with the number of rows that choosing it would show.

import { FACETS, filterKey, getAll, go } from "app/address.js";
import { commands } from "app/advice.js";
import { actions, classNamed, FINDINGS, findingTitle } from "app/rows.js";
import { hasTexts, state, watch } from "app/state.js";
import { fill, h } from "shared/dom.js";
import { number } from "shared/format.js";
import { icon } from "shared/icons.js";
import { matchingClasses } from "shared/picker.js";
import { clippedAtStart, iconButton } from "shared/widgets.js";

export const FACET_TITLES = { finding: "Finding", class: "Class", source: "Source", split: "Split", page: "Page", region: "Region", writer: "Writer", decision: "Decision" };
const LONG = 12;
const FIRST_SHOWN = { class: 8, page: 8, region: 5, writer: 5 };
const inNaturalOrder = new Intl.Collator("en", { numeric: true }).compare;
const SPLIT_ORDER = { train: "1", validation: "2", test: "3" };

/** Show one value of a facet. */
export function facetValue(facet, value) {
  if (facet === "class") return classNamed(value);
  if (facet === "page") return clippedAtStart("span", value);
  const titles = { finding: FINDINGS[value] && findingTitle(value), decision: actions()[value]?.done ?? "Undecided" };
  return h("span.clip", { title: value }, titles[facet] ?? value);
}

export function toggleFacet(facet, value) {
  const chosen = getAll(facet);
  go({ [facet]: chosen.includes(value) ? chosen.filter((each) => each !== value) : [...chosen, value] });
}

/** Show or hide the sidebar on a narrow page, where it lies over the images. */
export const showSidebar = (isShown) => document.body.classList.toggle("filtering", isShown);

export function sidebar() {
  const header = h("header", h("h2", "Filter"), iconButton("close", "Close the filter", () => showSidebar(false)));
  return [h("aside.sidebar", { "aria-label": "Filter" }, header, FACETS.map(section)), h("div.scrim", { onclick: () => showSidebar(false) })];
}

function section(facet) {
  const search = h("input.field", { type: "search", placeholder: `Find a ${facet}`, "aria-label": `Find a ${facet}`, autocapitalize: "off", spellcheck: "false", oninput: show });
  const list = h("div");
  const element = h("section", { "data-facet": facet }, h("h3", FACET_TITLES[facet]), search, list);
  let most = FIRST_SHOWN[facet] ?? LONG;

  function option([value, count]) {
    const attributes = { role: "checkbox", "aria-checked": `${getAll(facet).includes(value)}`, "data-value": value, onclick: () => toggleFacet(facet, value) };
    const dot = facet === "finding" && h(`span.finding.${FINDINGS[value].tone}`);
    return h(`button.option.${count ? "" : "quiet"}`, attributes, h("span.box", icon("keep")), facetValue(facet, value), dot, h("span.number", number(count)));
  }

  function showMore() {
    most += 100;
    show();
  }

  function show() {
    const counts = state.matches?.counts[facet] ?? [];
    element.hidden = counts.length < 2;
    search.hidden = counts.length <= LONG;
    const listed = search.hidden ? inOrder(facet, counts) : found(facet, counts, search.value);
    const shown = search.hidden ? listed : listed.filter(([value], place) => place < most || getAll(facet).includes(value));
    const focused = list.contains(document.activeElement) && document.activeElement.dataset.value;
    fill(
      list,
      shown.map(option),
      !shown.length && h("p.quiet", "None matches."),
      shown.length < listed.length && h("button.option.quiet", { onclick: showMore }, `${number(listed.length - shown.length)} more`),
      facet === "finding" && state.matches && !state.dataset.findings.includes("blank") && auditHint(),
    );
    [...list.children].find((child) => child.dataset.value === focused)?.focus();
  }

  watch(() => [state.matches, filterKey()], show);
  watch(() => [state.dataset?.name], () => (search.value = ""));
  return element;
}

function inOrder(facet, counts) {
  if (facet === "finding" || facet === "decision") return counts;
  const key = ([value]) => (facet === "split" && SPLIT_ORDER[value]) || value;
  return counts.toSorted((first, second) => inNaturalOrder(key(first), key(second)));
}

/** Return the values of a long facet that fit a typed text. With no text, they are those with rows: the most first, or pages in order. */
function found(facet, counts, text) {
  const ranked = facet === "page" ? inOrder(facet, counts) : counts.toSorted((first, second) => second[1] - first[1]);
  if (!text.trim()) return ranked.filter(([value, count]) => count || getAll(facet).includes(value));
  const glyphs = new Map(facet === "class" ? state.dataset.classes.map(({ name, glyph }) => [name, glyph]) : []);
  const named = ranked.map(([name, count]) => ({ name, count, glyph: glyphs.get(name) }));
  return matchingClasses(named, text).map(({ name, count }) => [name, count]);
}

function auditHint() {
  const findings = hasTexts() ? "blanks, odd characters, and texts that do not fit their lines" : "blanks and near-duplicates";
  return h("div.hint", h("p.quiet", `An audit also finds ${findings}.`), commands("audit"));
}

// The top of the page: the dataset, the views, and messages about the server or the file of corrections.

import { get, go, goToDataset, link, view } from "app/address.js";
import { offerParams } from "app/params.js";
import { hasClasses, state, watch } from "app/state.js";
import { toggleTheme } from "app/theme.js";
import { fill, h, prose } from "shared/dom.js";
import { number } from "shared/format.js";
import { icon } from "shared/icons.js";
import { bindKeys, showKeys } from "shared/keys.js";
import { iconButton } from "shared/widgets.js";

const TITLES = { gallery: "Gallery", map: "Map", models: "Models", draw: "Draw" };
const MISFITS_SHOWN = 10;
const showing = (name) => ({ view: name === "gallery" ? null : name, row: null });

export function header() {
  const datasets = h("select.field.datasets", { "aria-label": "Dataset" });
  datasets.addEventListener("change", () => {
    goToDataset(datasets.value);
    datasets.blur();
  });
  const tabs = h("nav.tabs", { "aria-label": "Views" });
  const make = h("button.button.make", { onclick: offerParams, "aria-label": "Make a dataset" });

  watch(() => [state.lake?.datasets.join(), get("dataset")], () => {
    const names = new Set([...(state.lake?.datasets ?? []), get("dataset")].filter(Boolean));
    fill(datasets, [...names].map((name) => h("option", { selected: name === get("dataset") }, name))).hidden = !names.size;
  });
  watch(() => [view(), get("dataset"), hasClasses()], () => {
    document.title = [get("dataset"), TITLES[view()], "hasy-lake"].filter(Boolean).join(" · ");
    const tab = ([name, title]) => link("a", showing(name), { "aria-current": name === view() && "page" }, icon(name), title);
    fill(tabs, Object.entries(TITLES).map(tab)).hidden = !hasClasses();
  });
  watch(() => [state.decided, state.decisions, !state.matches], () => {
    const count = state.decisions?.all.size ?? 0;
    const badge = count > 0 && h("span.badge.accent.number", { title: "Decisions" }, number(count));
    fill(make, icon("cut"), h("span.wide-only", "Make a dataset"), badge).disabled = !state.matches;
  });
  bindKeys("Go to", [
    ...Object.entries(TITLES).map(([name, title], place) => ({ keys: [`${place + 1}`], title, isOffered: hasClasses, run: () => go(showing(name)) })),
    { keys: ["?"], title: "This list", run: showKeys },
  ]);
  const logo = h("img.logo", { src: document.querySelector("link[rel=icon]").href, alt: "" });
  const help = h("span.wide-only", iconButton("keyboard", "Keyboard shortcuts (?)", showKeys));
  return h("header.top", logo, h("strong.wide-only", "hasy-lake"), datasets, tabs, h("span.spacer"), make, iconButton("theme", "Light or dark", toggleTheme), help);
}

export function banner() {
  const element = h("p.notice.warn.banner", { role: "alert" });
  watch(() => [warning()], () => (fill(element, prose(warning())).hidden = !warning()));
  return element;
}

function warning() {
  const { isOffline, decisionsError, misfits, dataset } = state;
  if (isOffline) return "The server has stopped, and your decisions are saved. Start `hasy-lake browse` again, and open the address that it prints.";
  if (decisionsError) return `No decision can be read or saved. ${decisionsError.message}`;
  if (!(dataset && misfits.length)) return "";
  const lines = misfits.slice(0, MISFITS_SHOWN).join(", ") + (misfits.length > MISFITS_SHOWN ? " and more" : "");
  return `\`${dataset.corrections}\` has lines that do not fit the rows as they are now: ${lines}. Correct or remove them.`;
}

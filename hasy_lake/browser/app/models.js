// The models of a dataset: the classes that each finds hardest, and the rows on which two of them differ.

import { galleryLink, get, link, view } from "app/address.js";
import { commands, failed, modelAdvice } from "app/advice.js";
import { labelOf, thumbnail } from "app/rows.js";
import { askAbout } from "app/server.js";
import { state, watch } from "app/state.js";
import { menu } from "app/toolbar.js";
import { fill, h } from "shared/dom.js";
import { counted, number, percent } from "shared/format.js";
import { complain } from "shared/toast.js";
import { meter } from "shared/widgets.js";

const CLASSES_AT_ONCE = 10;
const RANKINGS = { "": "Largest share wrong", mistakes: "Most mistakes" };

export function modelsView() {
  const element = h("section.sheet");
  watch(() => [view() === "models", state.dataset, get("of"), get("against"), get("rank")], async (current) => {
    element.hidden = view() !== "models";
    if (element.hidden || !state.dataset) return fill(element);
    fill(element, await current(content().catch(failed)));
  });
  return element;
}

async function content() {
  const models = await askAbout("models");
  if (!models.length) return modelAdvice("models", "see which classes are hard, and what they are taken for");
  const chosen = models.find(({ name }) => name === get("of")) ?? models[0];
  const others = models.filter((model) => model !== chosen);
  const sections = await Promise.all([hardest(chosen.name), comparison(chosen.name, others)]);
  return h("div.column", h("div.model-cards", models.map((model) => modelCard(model, model === chosen))), sections);
}

function modelCard({ name, accuracy, rows, trained_on }, isChosen) {
  const basis = trained_on ? `on ${counted(rows, "row")}; trained on ${trained_on}` : `on ${counted(rows, "test row")}`;
  return link("a.card.model", { of: name }, { "aria-current": isChosen && "true" }, h("strong.clip", name), h("span.score.number", percent(accuracy, 2)), h("span.quiet", basis));
}

const heading = (title, text, control) => h("header", h("div", h("h2", title), h("p.quiet", text)), control);

/** Resolve to a function that shows a list of these rows as small images. */
async function examplesOf(positions) {
  const cards = new Map((await askAbout("cards", { positions })).map((card) => [card.position, card]));
  return (listed) => h("div.examples", listed.map((position) => thumbnail(cards.get(position), null)));
}

async function hardest(model) {
  const classes = await askAbout("mistakes", { model });
  if (get("rank") === "mistakes") classes.sort((first, second) => second.mistakes - first.mistakes);
  const list = h("div.card.hardest", h("div.heads.quiet", ["Class", "Wrong", "Taken for", "Misread images"].map((title) => h("span", title))));
  const more = h("button.button", { onclick: () => extend(3 * CLASSES_AT_ONCE).catch(complain) });

  async function extend(count) {
    const added = classes.splice(0, count);
    const examples = await examplesOf(added.flatMap((each) => each.examples));
    list.append(...added.map((each) => classLine(model, each, examples)));
    fill(more, `Show more (${number(classes.length)} left)`).hidden = !classes.length;
  }

  if (!classes.length) return h("section", heading("Hardest classes", `${model} reads every row rightly.`));
  const text = ["A class or a guess leads to its images. ", galleryLink("a", { model }, `All ${counted(classes.reduce((sum, each) => sum + each.mistakes, 0), "mistake")}`)];
  await extend(CLASSES_AT_ONCE);
  return h("section", heading("Hardest classes", text, menu("Ranking", "rank", RANKINGS)), list, more);
}

function classLine(model, { label, rows, mistakes, taken_for, examples: positions }, examples) {
  const nameOf = (each) => state.dataset.classes[each].name;
  const [chosen, share] = [{ model, class: nameOf(label) }, mistakes / rows];
  const confusion = ([other, count]) => galleryLink("a.chip", { ...chosen, taken_for: nameOf(other) }, labelOf(other), h("span.times.number", `×${number(count)}`));
  return h(
    "div.hard-class",
    galleryLink("a.label", chosen, labelOf(label)),
    h("div.wrong", h("p.number", h("strong", percent(share, share < 0.1 || (share > 0.99 && share < 1) ? 1 : 0)), h("span.quiet", `${number(mistakes)} of ${number(rows)}`)), meter(share, "bad")),
    h("div.chips", h("span.quiet", "Taken for"), taken_for.map(confusion)),
    examples(positions),
  );
}

async function comparison(model, others) {
  const title = "Where two models differ";
  if (!others.length) return h("section", heading(title, "This takes a second model, such as a baseline."), commands(model.endsWith("knn-3") ? "train" : "baseline"));
  const versus = (others.find(({ name }) => name === get("against")) ?? others[0]).name;
  const found = await askAbout("differences", { model, versus });
  const titles = { first: `Only ${model} is right`, second: `Only ${versus} is right`, neither: "Neither is right" };
  const examples = await examplesOf(Object.keys(titles).flatMap((right) => found[right].examples));
  const group = ([right, text]) => h("div.card.difference", h("span.quiet.clip", text), galleryLink("a.score.number", { model, versus, right }, counted(found[right].rows, "row")), examples(found[right].examples));
  const differing = number(found.first.rows + found.second.rows + found.neither.rows);
  const text = found.shared
    ? ["They answer differently for ", galleryLink("a", { model, versus }, `${differing} of the ${counted(found.shared, "row")}`), " that both were scored on."]
    : "They were scored on different rows, so they cannot be compared.";
  const choices = Object.fromEntries(others.map(({ name }) => [name, `Against ${name}`]));
  return h("section", heading(title, text, menu("Second model", "against", choices, versus)), found.shared > 0 && h("div.differences", Object.entries(titles).map(group)));
}

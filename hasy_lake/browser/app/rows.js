// How a row is shown and corrected. The views lay rows out, and leave what is inside them to this module.

import { get, getAll, go } from "app/address.js";
import { askText, lineShape, strip, textOf } from "app/lines.js";
import { askAbout } from "app/server.js";
import { hasTexts, state, update } from "app/state.js";
import { ACTIONS, TEXT_ACTIONS } from "shared/decisions.js";
import { h } from "shared/dom.js";
import { percent } from "shared/format.js";
import { icon } from "shared/icons.js";
import { pickClass } from "shared/picker.js";
import { className } from "shared/widgets.js";

export const FINDINGS = {
  doubted: { title: "Doubted label", tone: "bad" },
  conflicting: { title: "Conflicting labels", tone: "bad" },
  misfit: { title: "Text does not fit", tone: "bad" },
  leaked: { title: "Leaked", tone: "warn" },
  duplicate: { title: "Duplicate", tone: "" },
  "near-duplicate": { title: "Near-duplicate", tone: "" },
  blank: { title: "Blank", tone: "bad" },
  "unseen-characters": { title: "Unseen characters", tone: "warn" },
  "rare-characters": { title: "Rare characters", tone: "" },
};
const LINE = 18;
const MOST_CARDS_KEPT = 6000;
const MOST_LINES_KEPT = 600;

export const findingTitle = (finding) => (finding === "conflicting" && hasTexts() ? "Conflicting texts" : FINDINGS[finding].title);

/** Return the actions that the dataset's rows have. */
export const actions = () => (hasTexts() ? TEXT_ACTIONS : ACTIONS);

/** Show a class, by its label's number. */
export const labelOf = (label) => className(state.dataset.classes[label]);

/** Show a class, by its name. */
export const classNamed = (name) => className(state.dataset.classes.find((each) => each.name === name) ?? { name });

export const image = (source, alt = "") => h("img.sample", { src: source, alt, draggable: "false" });

/** Return the least width of a gallery's tile, and its height at any width. */
export function tileShape(size) {
  if (hasTexts()) return lineShape();
  const lines = 1 + (modelsShown().length || Number(showsSuggestions()));
  return { width: size, heightAt: (width) => width + 8 + lines * LINE };
}

const modelsShown = () => [get("model"), get("versus")].filter(Boolean);
export const showsSuggestions = () => get("sort") === "doubt" || getAll("finding").includes("doubted");

/** Return what is inside a gallery's tile: the image, its marks and its caption. */
export function tileContent(card) {
  const decision = state.decisions.get(card.position);
  const [worst] = card.findings.map((finding) => FINDINGS[finding]);
  const findings = card.findings.map(findingTitle).join(", ");
  const marks = [worst && h(`span.finding.${worst.tone}`, { title: findings }), decisionMark(decision)];
  if (hasTexts()) return h("span.picture", h("span.line", { dir: card.direction }, image(card.image, card.id)), textOf(card, decision), marks);
  const guess = (label, tone, note) => h(`span.guess.${tone}`, icon("right"), labelOf(label), note && h("span.number", note));
  return [
    h("span.picture", image(card.image, card.id), marks),
    h("span.caption", decision?.label ? [h("s", labelOf(card.label)), classNamed(decision.label)] : labelOf(card.label)),
    card.answers.map((label) => guess(label, label === card.label ? "good" : "bad")),
    !card.answers.length && showsSuggestions() && card.suggestion && guess(card.suggestion[0], "accent", percent(card.suggestion[1])),
  ];
}

function decisionMark(decision) {
  if (!decision) return null;
  const { tone, done, icon: iconName = decision.action } = actions()[decision.action];
  return h(`span.decision.${tone}`, { title: done }, icon(iconName));
}

/** Make a small button that shows a row and opens it. Its caption is the label, unless another is given. */
export function thumbnail(card, caption = labelOf(card.label)) {
  const picture = h("span.picture", image(card.image, card.id));
  return h("button.thumbnail", { title: card.id, onclick: () => openRow(card) }, picture, caption && h("span.caption", caption));
}

/** Make a button that shows one of a row's copies, with its split, and opens it. */
export function copyThumbnail(card) {
  const split = h("span.quiet.clip", card.split);
  if (hasTexts()) return h("button.thumbnail", { title: card.id, onclick: () => openRow(card) }, strip(card, card.image, card.id), textOf(card), split);
  return thumbnail(card, [h("span.clip", state.dataset.classes[card.label].name), split]); // Classes that share an image have glyphs that look alike.
}

export function openRow(card) {
  update({ cursor: card });
  go({ row: card.id }, { replace: Boolean(get("row")) });
}

/** Ask what some rows should be instead, and resolve to that decision, or to null. `card` is the row, if it is one. */
export async function askCorrection(title, card) {
  if (hasTexts()) return askText(card);
  const labels = [card?.suggestion?.[0], ...(card?.answers ?? [])].filter((label) => label >= 0 && label !== card.label);
  const label = await pickClass(title, state.dataset.classes, labels.map((each) => state.dataset.classes[each].name));
  return label === null ? null : { action: "relabel", label };
}

/** Return the decision that a model or the audit suggests for a row, or null. */
export function suggestedDecision({ suggestion, shifted }) {
  const label = suggestion ? state.dataset.classes[suggestion[0]].name : shifted?.[1];
  return label === undefined ? null : { action: "relabel", label };
}

let kept = { cards: new Map() };

/** Return the cards that are at hand, by position. They are forgotten when the lake or the models shown change. */
export function cardsAtHand() {
  const models = modelsShown().join("\n");
  if (kept.dataset !== state.dataset || kept.models !== models) kept = { dataset: state.dataset, models, cards: new Map() };
  return kept.cards;
}

/** Resolve to the cards of some rows. */
export async function loadCards(positions) {
  const cards = cardsAtHand();
  const found = new Map(positions.map((position) => [position, cards.get(position)]));
  const missing = positions.filter((position) => !found.get(position));
  for (const card of missing.length ? await askAbout("cards", { positions: missing, models: modelsShown() }) : []) {
    found.set(card.position, card);
    cards.set(card.position, card);
  }
  for (const oldest of cards.keys()) {
    if (cards.size <= (hasTexts() ? MOST_LINES_KEPT : MOST_CARDS_KEPT)) break;
    cards.delete(oldest);
  }
  return positions.map((position) => found.get(position));
}

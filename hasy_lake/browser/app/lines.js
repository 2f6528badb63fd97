// How a row of a dataset of texts is shown and corrected: its image stands above its text, in the text's direction.

import { get } from "app/address.js";
import { state } from "app/state.js";
import { openDialog } from "shared/dialog.js";
import { fill, h } from "shared/dom.js";

const HEIGHTS = { small: 40, medium: 60, large: 96 };
const LEAST_HEIGHT = 30;
const LEAST_WIDTH = 150;
const CHARACTER_WIDTH = 8;
const TEXT_HEIGHT = 24;
const MOST_TEXT_LINES = 3;
const MARGINS = 20;

/** Return the shape of a gallery's tile, which has room for nearly every line. So words stand in several columns. */
export function lineShape() {
  const { aspect, characters } = state.dataset.lines;
  const height = HEIGHTS[get("size")] ?? HEIGHTS.medium;
  const textLinesAt = (width) => Math.min(MOST_TEXT_LINES, Math.ceil((characters * CHARACTER_WIDTH) / (width - MARGINS)));
  return {
    width: Math.max(LEAST_WIDTH, height * aspect + MARGINS),
    heightAt: (width) => Math.round(Math.max(LEAST_HEIGHT, Math.min(height, (width - MARGINS) / aspect))) + textLinesAt(width) * TEXT_HEIGHT + MARGINS,
    styleAt: (width) => `--text-lines: ${textLinesAt(width)}`,
  };
}

/** Show a row's text, or the one that it was corrected to. What the search has found in it is marked. */
export function textOf(card, decision = null) {
  const text = decision?.label || card.text;
  const sought = get("text").normalize().replace(/[$()*+.?[\\\]^{|}/]/g, "\\$&");
  const parts = sought ? text.split(new RegExp(`(${sought})`, "iu")) : [text];
  const attributes = { dir: card.direction, title: decision?.label ? `It was: ${card.text}` : text };
  return h(`p.text.${decision?.label ? "corrected" : ""}`, attributes, parts.map((part, place) => (place % 2 ? h("mark", part) : part)));
}

/** Show a line at a size that can be read. A long one scrolls, from the end at which its text starts. */
export const strip = (card, source, alt) => h("div.strip", { dir: card.direction }, source && h("img", { src: source, alt }));

/** Ask for a row's text, and resolve to the decision, or to null. A text that is left as it was keeps the row. */
export function askText(card) {
  const { promise, resolve } = Promise.withResolvers();
  const attributes = { dir: card.direction, "aria-label": "The text", autofocus: true, rows: 1, enterkeyhint: "done" };
  // A transcription follows its writer's spelling, and a phone's keyboard would put that right.
  const input = h("textarea.field.text", { ...attributes, autocapitalize: "off", autocorrect: "off", spellcheck: "false" });
  const note = h("p.quiet", h("span.wide-only", "Enter saves the text, and Esc leaves it."));
  input.value = state.decisions.get(card.position)?.label || card.text;
  const asShown = input.value;

  function save() {
    const text = input.value.normalize().trim();
    if (!text) return fill(note, h("span", { role: "alert" }, "A row needs a text. If it has none, drop it."));
    const isUntouched = input.value === asShown && !state.decisions.get(card.position)?.label;
    resolve(isUntouched || text === card.text ? { action: "keep" } : { action: "relabel", label: text });
    dialog.close();
  }

  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    if (!event.repeat) save();
  });
  const footer = h("div.saving", note, h("button.button.primary", { onclick: save }, "Save"));
  const dialog = openDialog("Correct the text", strip(card, card.image, card.id), input, footer);
  dialog.style.setProperty("--width", "1180px");
  dialog.addEventListener("close", () => resolve(null));
  input.setSelectionRange(input.value.length, input.value.length);
  return promise;
}

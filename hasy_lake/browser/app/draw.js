// Drawing a symbol or giving a photo, and seeing what a model takes it for.

import { galleryLink, get, view } from "app/address.js";
import { failed, modelAdvice } from "app/advice.js";
import { Pad } from "app/pad.js";
import { classNamed, image } from "app/rows.js";
import { askAbout } from "app/server.js";
import { showSimilar } from "app/similar.js";
import { hasClasses, state, update, watch } from "app/state.js";
import { onThemeChange } from "app/theme.js";
import { menu } from "app/toolbar.js";
import { fill, h, prose } from "shared/dom.js";
import { percent } from "shared/format.js";
import { icon } from "shared/icons.js";
import { bindKeys } from "shared/keys.js";
import { toast } from "shared/toast.js";
import { meter } from "shared/widgets.js";

const MOST_PHOTO_MEBIBYTES = 32;

const pad = new Pad({ onStart: () => showPhoto(null), onEnd: () => setStrokes(pad.strokes) });
const preview = h("img", { alt: "Your photo", hidden: true, onerror: () => (preview.hidden = true) });
const prompt = h("p.quiet", icon("draw"), "Draw here, or drop a photo");
/** What is to be read, as `{ strokes }` or `{ photo }`, and the name of the model that reads it. */
let sample = null;
let model = null;

export function drawView() {
  const [element, modelMenu, guesses, nearest] = [h("section.sheet"), h("div.menus"), h("div.readings"), h("div.similar")];
  const nearestSection = h("section.nearest", h("header", h("h2", "Nearest images")), nearest);
  const layout = h("div.column.drawing", padSection(), h("section", h("header", h("h2", "Guesses"), modelMenu), guesses), nearestSection);

  watch(() => [view() === "draw", state.dataset, get("of")], async (current) => {
    element.hidden = view() !== "draw";
    model = null;
    if (element.hidden || !state.dataset) return fill(element);
    try {
      const names = (await current(askAbout("models"))).filter((each) => each.is_network).map(({ name }) => name);
      if (!names.length) return fill(element, modelAdvice("draw", "have it read your own drawings and photos"));
      model = names.includes(get("of")) ? get("of") : names[0];
      fill(modelMenu, names.length > 1 ? menu("Model", "of", Object.fromEntries(names.map((name) => [name, name])), model) : h("span.quiet", model));
      fill(element, layout);
      update();
    } catch (error) {
      fill(element, failed(error));
    }
  });
  watch(() => [sample, model], async (current) => {
    nearestSection.hidden = !sample;
    if (!(sample && model)) return fill(guesses, h("p.placeholder.quiet", "The guesses appear as you lift the pen."));
    try {
      fill(guesses, readings(await current(askAbout("reading", { model, ...sample }))));
      showSimilar(nearest, sample, current);
    } catch (error) {
      fill(guesses, h("p.notice.bad", prose(error.message)));
      nearestSection.hidden = true;
    }
  });
  listen();
  return element;
}

function padSection() {
  const chooser = h("input", { type: "file", accept: "image/*", hidden: true });
  chooser.addEventListener("change", () => readPhoto(chooser.files[0]).then(() => (chooser.value = "")));
  const button = (name, title, onclick) => h("button.button", { onclick }, icon(name), title);
  return h(
    "section",
    h("header.wide-only", h("h2", "Your symbol")),
    h("div.pad.card", prompt, preview, pad.canvas),
    h("div.pad-buttons", button("undo", "Undo", takeBack), button("close", "Clear", clear), button("photo", "Photo", () => chooser.click()), chooser),
  );
}

function listen() {
  const isDrawing = () => view() === "draw" && model;
  addEventListener("dragover", (event) => isDrawing() && event.preventDefault());
  for (const [type, field] of [["drop", "dataTransfer"], ["paste", "clipboardData"]]) {
    addEventListener(type, (event) => {
      if (!isDrawing()) return;
      event.preventDefault();
      readPhoto(event[field].files[0]);
    });
  }
  onThemeChange(() => pad.paint());
  bindKeys("Draw", [
    { keys: ["Backspace"], title: "Take back a stroke", when: isDrawing, run: takeBack },
    { keys: ["u", "mod+z"], when: isDrawing, run: takeBack },
    { keys: ["Escape"], title: "Clear the pad", when: isDrawing, run: clear },
  ], hasClasses);
}

const takeBack = () => setStrokes(pad.strokes.slice(0, -1));
const clear = () => setStrokes([]);

function setStrokes(strokes) {
  pad.set(strokes);
  showPhoto(null);
  prompt.hidden = strokes.length > 0;
  sample = strokes.length ? { strokes } : null;
  update();
}

function showPhoto(address) {
  prompt.hidden = true;
  preview.hidden = !address;
  if (address) preview.src = address;
}

async function readPhoto(file) {
  if (!file) return;
  if (file.size > MOST_PHOTO_MEBIBYTES << 20) return toast(`The file is past the limit of ${MOST_PHOTO_MEBIBYTES} MiB.`, { tone: "bad" });
  const reader = new FileReader();
  await new Promise((resolve) => Object.assign(reader, { onload: resolve }).readAsDataURL(file));
  pad.set([]);
  showPhoto(reader.result);
  sample = { photo: reader.result.split(",")[1] ?? "" };
  update();
}

function readings({ image: seen, guesses, symbols, warning }) {
  const line = ({ name, probability, example }) =>
    galleryLink("a.reading", { class: name }, h("span.picture", example && image(example)), classNamed(name), meter(probability), h("span.number", percent(probability)));
  return [
    warning && h("p.notice.warn", prose(warning[0].toUpperCase() + warning.slice(1))),
    symbols.length > 1 && h("p.notice.accent.symbols", "It seems to hold several symbols:", symbols.map((name) => h("strong", classNamed(name)))),
    h("div.card", guesses.map(line)),
    h("p.seen.quiet", h("span.picture", image(seen)), "This is the image that the model is given."),
  ];
}

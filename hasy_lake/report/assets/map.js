// A map in the report, with its legend and the row of the point that was chosen.

import { categoryColours, css } from "shared/colours.js";
import { fill, h } from "shared/dom.js";
import { Scatter } from "shared/scatter.js";
import { className, copyButton, iconButton } from "shared/widgets.js";

const INK_SIDE = 32;

/** Draw a map in an element, which holds its points as JSON. */
export function drawMap(element) {
  const { x, y, codes, classes, ids, images, ink } = JSON.parse(element.firstElementChild.textContent);
  const colours = categoryColours(classes.length);
  const card = h("div.card.point", { hidden: true });
  let chosen = null;

  function show(point) {
    card.hidden = point === null;
    if (point === null) return;
    const texts = h("div", className(classes[codes[point]]), h("p.id.quiet", ids[point]));
    fill(card, h("img", { src: images[point], alt: "" }), texts, copyButton(ids[point], "Copy the id"));
  }

  // A chosen point stays shown, so that the mouse can cross others on its way to the id.
  const scatter = new Scatter(x, y, {
    loadInk: (points) => Promise.all(points.map((point) => inkOf(images[point], ink))),
    onHover: (point) => show(chosen ?? point),
    onTap: (point) => {
      chosen = point;
      card.classList.toggle("chosen", point !== null);
      scatter.mark(point);
      show(point);
    },
  });
  scatter.colour(codes, colours, classes.map(({ name, glyph }) => glyph ?? name));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => scatter.restyle());
  // The wheel scrolls the page past the map, unless Control is held, as it is in a pinch on a touchpad.
  element.addEventListener("wheel", (event) => event.ctrlKey || event.stopPropagation(), { capture: true, passive: true });

  const zoom = (name, title, factor) => iconButton(name, title, () => scatter.zoom(factor));
  const controls = [zoom("plus", "Zoom in", 2), zoom("minus", "Zoom out", 0.5), iconButton("fit", "Show the whole map", () => scatter.fit())];
  fill(element, scatter.canvas, h("div.card.controls", controls), card, legend(scatter, classes, colours, codes));
}

/** List the classes with their colours. Those that are pressed are lit on the map. */
function legend(scatter, classes, colours, codes) {
  const lit = new Set();
  const entries = classes.map((each, code) => {
    function onclick({ currentTarget }) {
      if (!lit.delete(code)) lit.add(code);
      currentTarget.ariaPressed = lit.has(code);
      scatter.light(lit.size ? (point) => lit.has(codes[point]) : null);
    }
    return h("button.button", { "aria-pressed": "false", onclick }, h("span.swatch", { "--colour": css(colours[code]) }), className(each));
  });
  return h("div.legend", entries);
}

const context = new OffscreenCanvas(INK_SIDE, INK_SIDE).getContext("2d", { willReadFrequently: true });

/** Decode an image into a square of bytes in which 255 is ink. */
async function inkOf(address, ink) {
  const image = h("img", { src: address });
  await new Promise((resolve) => (image.onload = image.onerror = resolve));
  context.drawImage(image, 0, 0, INK_SIDE, INK_SIDE);
  const reds = context.getImageData(0, 0, INK_SIDE, INK_SIDE).data.filter((_, place) => place % 4 === 0);
  return ink === "dark" ? reds.map((gray) => 255 - gray) : reds;
}

// The map: a point for each row, lit if it meets the filter.

import { filter, get, go, view } from "app/address.js";
import { failed, mapAdvice } from "app/advice.js";
import { colouringOf, legend } from "app/legend.js";
import { loadCards, openRow, thumbnail } from "app/rows.js";
import { askAbout, unpacked } from "app/server.js";
import { hasClasses, state, update, watch } from "app/state.js";
import { onThemeChange } from "app/theme.js";
import { menu } from "app/toolbar.js";
import { fill, h } from "shared/dom.js";
import { number } from "shared/format.js";
import { bindKeys } from "shared/keys.js";
import { Scatter } from "shared/scatter.js";
import { complain } from "shared/toast.js";
import { iconButton } from "shared/widgets.js";

const MOST_CORNERS = 80;
const MOST_INKS_AT_ONCE = 1500;

const element = h("section.map");
const menus = h("div.menus");
const legendBox = h("div.legend.card");
const tip = h("div.tip.card", { hidden: true });
const lassoButton = iconButton("lasso", "Lasso (L, or drag with Shift)", () => setLasso(lassoButton.ariaPressed !== "true"));
/** The map that is loaded: `{ name, dataset, columns, maps, positions, scatter }`. */
let shown = null;
let hovered = null;

/** Make the map's view, and the menus that it adds to the toolbar. */
export function mapView() {
  watch(() => [view() === "map", state.dataset, get("map")], load);
  watch(() => [shown, get("colour")], colour);
  watch(() => [shown, state.matches], light);
  watch(() => [shown, get("lasso")], () => shown?.scatter.outline(get("lasso") ? filter().lasso : null));
  watch(() => [shown, state.cursor, get("row")], () => shown?.scatter.mark(openPoint()));
  onThemeChange(() => shown?.scatter.restyle());
  const when = () => view() === "map" && shown;
  bindKeys("On the map", [
    { keys: ["l"], title: "Lasso, as dragging with Shift does", when, run: () => lassoButton.click() },
    { keys: ["+", "="], title: "Zoom in", when, repeats: true, run: () => shown.scatter.zoom(1.5) },
    { keys: ["-"], title: "Zoom out", when, repeats: true, run: () => shown.scatter.zoom(1 / 1.5) },
    { keys: ["0"], title: "Show the whole map", when, run: () => shown.scatter.fit() },
  ], hasClasses);
  return [element, menus];
}

function openPoint() {
  const point = get("row") && state.cursor ? shown.positions.indexOf(state.cursor.position) : -1;
  return point < 0 ? null : point;
}

async function load(current) {
  element.hidden = view() !== "map";
  if (shown && shown.dataset !== state.dataset) shown = null;
  if (!shown) [element, menus].forEach((each) => fill(each));
  if (element.hidden || !state.dataset) return;
  try {
    const { maps, columns } = await current(askAbout("maps"));
    if (!maps.length) return fill(element, mapAdvice());
    const name = maps.includes(get("map")) ? get("map") : maps[0];
    if (shown?.name !== name) {
      const { positions, x, y } = await current(askAbout("points", { map: name }));
      const scatter = new Scatter(unpacked(x, Float32Array), unpacked(y, Float32Array), { loadInk, onTap, onHover, onLasso });
      shown = { name, maps, columns, scatter, dataset: state.dataset, positions: unpacked(positions, Int32Array) };
      fill(element, scatter.canvas, controls(scatter), legendBox, tip);
      setLasso(false);
    }
    if (openPoint() !== null && !get("lasso")) shown.scatter.visit(openPoint());
    update();
  } catch (error) {
    fill(element, failed(error));
  }
}

function controls(scatter) {
  const zoom = (name, title, factor) => iconButton(name, title, () => scatter.zoom(factor));
  return h("div.map-controls.card", lassoButton, zoom("plus", "Zoom in", 2), zoom("minus", "Zoom out", 0.5), iconButton("fit", "Show the whole map", () => scatter.fit()));
}

function setLasso(isOn) {
  shown.scatter.isLasso = isOn;
  lassoButton.ariaPressed = isOn;
}

async function colour(current) {
  if (!shown) return;
  const { name, maps, columns, scatter, positions } = shown;
  const column = columns.includes(get("colour")) ? get("colour") : columns[0];
  const titles = Object.fromEntries(columns.map((each) => [each, `Colour by ${each === "label_name" ? "class" : each}`]));
  const mapTitles = Object.fromEntries(maps.map((each) => [each, each]));
  fill(menus, maps.length > 1 && menu("Map", "map", mapTitles, name, { lasso: null }), menu("Colour", "colour", titles, column));
  const answer = await current(askAbout("colours", { map: name, column })).catch(complain);
  if (!answer) return;
  const colouring = colouringOf(column, answer);
  scatter.colour(colouring.codes, colouring.colours, colouring.names);
  const sample = positions.length < state.dataset.rows ? `A sample of ${number(positions.length)} rows` : `${number(positions.length)} points`;
  fill(legendBox, legend(colouring, sample));
}

function light() {
  if (!shown || !state.matches) return;
  const { order } = state.matches;
  const isMatch = new Uint8Array(state.dataset.rows);
  for (const position of order) isMatch[position] = 1;
  shown.scatter.light(order.length < isMatch.length ? (point) => isMatch[shown.positions[point]] : null);
}

async function loadInk(points) {
  const positions = points.slice(0, MOST_INKS_AT_ONCE).map((point) => shown.positions[point]);
  const answer = await askAbout("inks", { positions }).catch(complain);
  if (!answer) return null;
  const bytes = unpacked(answer, Uint8Array);
  const length = bytes.length / positions.length;
  return positions.map((_, place) => bytes.subarray(place * length, (place + 1) * length));
}

function onTap(point) {
  if (point === null) go({ row: null });
  else loadCards([shown.positions[point]]).then(([card]) => openRow(card), complain);
}

function onHover(point, x, y) {
  if (point !== null) tip.style.translate = `${Math.min(shown.scatter.canvas.offsetLeft + x + 14, element.clientWidth - 104)}px ${Math.min(y + 14, element.clientHeight - 124)}px`;
  if (point === hovered) return;
  hovered = point;
  tip.hidden = true;
  if (point === null) return;
  setTimeout(async () => {
    const [card] = hovered === point ? await loadCards([shown.positions[point]]).catch(() => []) : [];
    if (card && hovered === point) fill(tip, thumbnail(card)).hidden = false;
  }, 60);
}

/** Put an outline into the address, with no more corners or digits than its size calls for. */
function onLasso(outline) {
  const corners = outline.filter((_, place) => place % Math.ceil(outline.length / MOST_CORNERS) === 0);
  const span = Math.max(...corners.map(([x, y]) => Math.hypot(x - corners[0][0], y - corners[0][1])), 1e-6);
  const digits = Math.max(0, Math.ceil(2.5 - Math.log10(span)));
  setLasso(false);
  go({ map: shown.name, lasso: corners.flat().map((value) => value.toFixed(digits)).join("_") });
}

// The rows that meet the filter, as one long grid. Only the tiles that are in sight, or nearly so, are in the page.

import { currentRow, cursorPlace, decideRow, moveBy, select, showsGallery } from "app/acting.js";
import { get, link, NO_FILTER, view } from "app/address.js";
import { guessesAdvice } from "app/advice.js";
import { cardsAtHand, loadCards, openRow, tileContent, tileShape } from "app/rows.js";
import { askAbout } from "app/server.js";
import { hasTexts, state, update, watch } from "app/state.js";
import { fill, h } from "shared/dom.js";
import { icon } from "shared/icons.js";
import { bindKeys } from "shared/keys.js";
import { complain } from "shared/toast.js";
import { emptyState, iconButton } from "shared/widgets.js";

export const SIZES = { small: 56, medium: 84, large: 136 };
const GAP = 10;
const TALLEST = 16_000_000; // Browsers lay out nothing that is much taller.

const grid = h("div.grid", { role: "listbox", "aria-label": "Images", "aria-multiselectable": "true" });
const message = h("div.gallery-message");
const scroller = h("section.gallery", { tabindex: -1 }, grid, message);
const tiles = new Map();
let layout = { columns: 1, pitch: 1 };
let isLoading = false;
let isPrepared = false;

export function gallery() {
  scroller.addEventListener("scroll", place, { passive: true });
  new ResizeObserver(() => arrange()).observe(scroller);
  watch(() => [state.matches?.key], () => (scroller.scrollTop = 0));
  watch(() => [state.dataset, state.matches, state.filterError, state.decided, get("size"), showsGallery()], (current) => {
    scroller.hidden = !showsGallery();
    showMessage(current);
    arrange({ refills: true });
  });
  watch(() => [state.cursor, state.selection], () => tiles.forEach(mark));
  watch(() => [state.cursor], reveal);
  const when = () => state.matches && (showsGallery() || currentRow());
  const move = (key, title, step) => ({ keys: [key], title, when, repeats: true, run: () => moveBy(cursorPlace() < 0 ? firstInSight() + 1 : step()) });
  bindKeys("Move", [
    move("ArrowRight", "Next row", () => 1),
    move("ArrowLeft", "Previous row", () => -1),
    move("ArrowDown", "Down", () => layout.columns),
    move("ArrowUp", "Up", () => -layout.columns),
    { keys: ["Enter"], title: "Open the row", when: currentRow, run: () => openRow(state.cursor) },
  ]);
  return scroller;
}

const firstInSight = () => Math.ceil(scroller.scrollTop / layout.pitch) * layout.columns;

function lacksGuesses() {
  const { findings, columns } = state.dataset;
  return !hasTexts() && { doubt: !findings.includes("doubted"), unusual: !columns.includes("unusual") }[get("sort")] === true;
}

async function showMessage(current) {
  const isReady = Boolean(state.dataset && state.matches && !state.filterError);
  grid.hidden = !isReady || lacksGuesses();
  if (isReady && lacksGuesses()) return fill(message, await current(guessesAdvice()));
  const clear = link("a.button", NO_FILTER, "Clear the filter");
  fill(message, isReady && !state.matches.order.length && emptyState("search", "No row matches", "Each part of the filter narrows the others.", clear));
}

/** Work out the columns for the present width, and lay the tiles out again with the same rows at the top. */
function arrange({ refills = false } = {}) {
  if (refills) {
    tiles.clear();
    fill(grid);
  }
  if (grid.hidden || !grid.clientWidth) return;
  const first = (scroller.scrollTop / layout.pitch) * layout.columns;
  const shape = tileShape(SIZES[get("size")] ?? (view() === "map" ? SIZES.small : innerWidth < 720 ? 72 : SIZES.medium));
  const columns = Math.max(1, Math.floor((grid.clientWidth + GAP) / (shape.width + GAP)));
  const width = Math.floor((grid.clientWidth + GAP) / columns) - GAP;
  const before = layout;
  layout = { columns, width, height: shape.heightAt(width), pitch: shape.heightAt(width) + GAP / 2 };
  grid.style.cssText = `--width: ${width}px; --height: ${layout.height}px; ${shape.styleAt?.(width) ?? ""}; height: ${Math.min(TALLEST, Math.ceil(state.matches.order.length / columns) * layout.pitch)}px`;
  if (before.pitch !== layout.pitch || before.columns !== columns) {
    scroller.scrollTop = Math.round(first / columns) * layout.pitch;
    if (get("row")) reveal();
  }
  tiles.forEach(position);
  place();
}

/** Add the tiles that have come into sight, remove those that have left it, and fetch the cards that they lack. */
function place() {
  if (grid.hidden || !grid.clientWidth) return;
  const { order } = state.matches;
  const placeAt = (top) => Math.max(0, Math.min(order.length, Math.floor(top / layout.pitch) * layout.columns));
  const [top, height] = [scroller.scrollTop, scroller.clientHeight];
  const [first, end] = [placeAt(top - layout.pitch), placeAt(top + height + 2 * layout.pitch)];
  for (const [index, tile] of tiles) {
    if (index < first || index >= end) tiles.delete(index) && tile.remove();
  }
  const cards = cardsAtHand();
  for (let index = first; index < end; index++) {
    const card = cards.get(order[index]);
    const shown = tiles.get(index);
    if (shown && (shown.card || !card)) continue;
    shown?.remove();
    tiles.set(index, grid.appendChild(makeTile(card, index)));
  }
  if (isLoading) return;
  // The rows in sight are fetched first, and those that scrolling would bring next after them.
  const isMissing = (row) => !cards.has(row);
  const near = order.subarray(placeAt(top - height / 2), placeAt(top + 1.5 * height + 2 * layout.pitch));
  if (order.subarray(first, end).some(isMissing)) load(order.subarray(first, end));
  else if (near.some(isMissing)) load([...order.subarray(placeAt(top - height), placeAt(top + 2.5 * height)), ...near]);
  else if (!isPrepared) {
    isPrepared = true;
    askAbout("prepare").catch(() => null);
  }
}

async function load(positions) {
  isLoading = true;
  const isLoaded = await loadCards([...new Set(positions)]).catch(complain);
  isLoading = false;
  if (isLoaded) place();
}

function makeTile(card, index) {
  const tile = card
    ? h("div.tile", { role: "option", "data-id": card.id, "data-decision": state.decisions.get(card.position)?.action }, tileContent(card), h("span.check", { title: "Select" }, icon("keep")))
    : h("div.tile.waiting", h("span.picture"));
  if (card && hasTexts()) tile.append(editButton(card));
  tile.card = card;
  if (card) tile.addEventListener("click", (event) => onClick(event, card, index));
  position(tile, index);
  mark(tile);
  return tile;
}

function editButton(card) {
  const button = iconButton("draw", "Correct the text (E)", (event) => {
    event.stopPropagation();
    if (get("row")) openRow(card);
    else update({ cursor: card });
    decideRow("relabel", card);
  });
  button.classList.add("edit");
  return button;
}

function onClick(event, card, index) {
  const from = cursorPlace();
  if (event.shiftKey && from >= 0) select(state.matches.order.subarray(Math.min(from, index), Math.max(from, index) + 1));
  else if (event.shiftKey || event.ctrlKey || event.metaKey || state.selection.size || event.target.closest(".check")) {
    select([card.position], !state.selection.has(card.position));
  } else return openRow(card);
  if (get("row")) openRow(card);
  else update({ cursor: card });
}

function position(tile, index) {
  tile.style.left = `${(index % layout.columns) * (layout.width + GAP)}px`;
  tile.style.top = `${Math.floor(index / layout.columns) * layout.pitch}px`;
}

function mark(tile) {
  if (!tile.card) return;
  tile.ariaSelected = state.selection.has(tile.card.position);
  tile.classList.toggle("current", tile.card.position === state.cursor?.position);
}

/** Scroll just enough to show the cursor's tile. */
function reveal() {
  if (cursorPlace() < 0) return;
  const top = Math.floor(cursorPlace() / layout.columns) * layout.pitch;
  scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, top + layout.pitch + 2 * GAP - scroller.clientHeight));
}

// Moving among the rows, selecting them, and deciding about them.

import { filterKey, get, go, view } from "app/address.js";
import { offerParams } from "app/params.js";
import { askCorrection, cardsAtHand, loadCards, suggestedDecision } from "app/rows.js";
import { hasClasses, hasTexts, state, update, watch } from "app/state.js";
import { ACTIONS, decisionButtons, TEXT_ACTIONS } from "shared/decisions.js";
import { fill, h } from "shared/dom.js";
import { counted, number } from "shared/format.js";
import { icon } from "shared/icons.js";
import { bindKeys } from "shared/keys.js";
import { complain } from "shared/toast.js";
import { iconButton } from "shared/widgets.js";

export const showsGallery = () => view() === "gallery" || (view() === "map" && Boolean(get("lasso")));
const showsFilter = () => Boolean(state.matches) && !state.filterError && (view() === "gallery" || view() === "map");
const hasSelection = () => showsFilter() && state.selection.size > 0;

/** Return the card of the row that is open, or that the gallery's cursor is on. */
export const currentRow = () => ((get("row") ? state.cursor?.id === get("row") : showsGallery()) ? state.cursor : null);

/** Return the cursor's place among the matches, or -1. */
export const cursorPlace = () => (state.cursor && showsFilter() ? state.matches.order.indexOf(state.cursor.position) : -1);

/** Put the cursor on a row. An open panel follows it. */
async function moveTo(position) {
  const card = cardsAtHand().get(position) ?? (await loadCards([position]).catch(complain))?.[0];
  if (!card) return;
  update({ cursor: card });
  if (get("row")) go({ row: card.id }, { replace: true });
}

/** Move the cursor by some places among the matches, unless that leaves them. */
export function moveBy(step) {
  const position = state.matches?.order[cursorPlace() + step];
  if (showsFilter() && position !== undefined) moveTo(position);
}

export function select(positions, isSelected = true) {
  const selection = new Set(state.selection);
  for (const position of positions) selection[isSelected ? "add" : "delete"](position);
  update({ selection });
}

/** Select the rows that meet the filter. Until they have arrived, the matches are still those of the filter before. */
export function selectAll() {
  if (state.matches?.key.startsWith(filterKey())) update({ selection: new Set(state.matches.order) });
}

const clearSelection = () => update({ selection: new Set() });

/** Decide about one row, and go on to the next. `action` is one of `ACTIONS`, `accept` or `clear`. */
export async function decideRow(action, card = currentRow()) {
  const decision = await decisionFor(action, "Relabel this row", card);
  if (decision === undefined) return;
  state.decisions.decide([card.position], decision);
  if (decision && cursorPlace() >= 0) moveBy(1);
}

async function decideSelection(action) {
  const decision = await decisionFor(action, `Relabel ${counted(state.selection.size, "row")}`);
  if (decision === undefined) return;
  state.decisions.decide([...state.selection], decision);
  clearSelection();
}

/** Resolve to the decision that an action stands for: null to clear one, and undefined if there is none to make. */
async function decisionFor(action, title, card) {
  if (action === "relabel") return (await askCorrection(title, card)) ?? undefined;
  if (action === "accept") return suggestedDecision(card) ?? undefined;
  return action === "clear" ? null : { action };
}

async function undo() {
  const positions = await state.decisions.undo();
  if (positions?.length === 1) moveTo(positions[0]);
}

/** Make the bar that floats over the page while rows are selected. */
export function selectionBar() {
  const bar = h("div.selection-bar", { role: "toolbar", "aria-label": "Selection" });
  watch(() => [state.selection, hasSelection()], () => {
    bar.hidden = !hasSelection();
    const { keep, drop } = ACTIONS; // Each row has a text of its own.
    fill(
      bar,
      h("strong.number", `${number(state.selection.size)} selected`),
      decisionButtons(decideSelection, null, hasTexts() ? { keep, drop } : ACTIONS),
      h("button.button", { onclick: offerParams, "aria-label": "Make a dataset of the selection" }, icon("cut"), h("span", "Make a dataset")),
      iconButton("close", "Clear the selection", clearSelection),
    );
  });
  return bar;
}

export function bindActions() {
  const canDecide = () => hasSelection() || Boolean(currentRow());
  const decide = (action) => () => (hasSelection() ? decideSelection(action) : decideRow(action));
  const binding = (action) => ({ keys: [ACTIONS[action].key], title: ACTIONS[action].title, when: canDecide, run: decide(action) });
  const toggle = () => select([state.cursor.position], !state.selection.has(state.cursor.position));
  bindKeys("Decide about a row or a selection", [
    binding("keep"),
    { ...binding("relabel"), isOffered: hasClasses },
    { keys: [TEXT_ACTIONS.relabel.key, ACTIONS.relabel.key], title: "Correct the text", isOffered: hasTexts, when: currentRow, run: () => decideRow("relabel") },
    binding("drop"),
    { keys: ["a"], title: "Accept the model's suggestion", isOffered: hasClasses, when: () => !hasSelection() && currentRow(), run: decide("accept") },
    // The text is shown only in the open row, and nobody should accept it unread.
    { keys: ["a"], title: "Accept the open row's shifted text", isOffered: hasTexts, when: () => get("row") && currentRow(), run: () => decideRow("accept") },
    { keys: ["c"], title: "Clear the decision", when: canDecide, run: decide("clear") },
    { keys: ["u", "mod+z"], title: "Undo", when: () => state.decisions && view() !== "draw", run: undo },
  ]);
  bindKeys("Select", [
    { keys: ["x", " "], title: "Select the row", when: () => showsFilter() && currentRow(), run: toggle },
    { keys: ["mod+a"], title: "Select all that match", when: showsFilter, run: selectAll },
    { keys: ["Escape"], when: () => get("row"), run: () => go({ row: null }) },
    { keys: ["Escape"], title: "Close the row, or select none", when: hasSelection, run: clearSelection },
    { keys: ["p"], title: "Make a dataset of these rows", when: () => state.matches, run: offerParams },
  ]);
}

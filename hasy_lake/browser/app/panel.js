// One row, with all that the lake knows of it.

import { currentRow, cursorPlace, decideRow, moveBy } from "app/acting.js";
import { galleryLink, get, go, link, view } from "app/address.js";
import { failed } from "app/advice.js";
import { strip, textOf } from "app/lines.js";
import { actions, copyThumbnail, FINDINGS, findingTitle, labelOf } from "app/rows.js";
import { askAbout } from "app/server.js";
import { showSimilar } from "app/similar.js";
import { hasTexts, state, update, watch } from "app/state.js";
import { decisionBadge, decisionButtons } from "shared/decisions.js";
import { fill, h, prose } from "shared/dom.js";
import { counted, number, percent } from "shared/format.js";
import { clippedAtStart, copyButton, facts, iconButton, meter } from "shared/widgets.js";

const GUESSES_SHOWN = 3;
const SETTLING_MILLISECONDS = 120;

export function panel() {
  const [header, body, footer, decided, text] = [h("header"), h("div.panel-body"), h("footer"), h("span.decided"), h("div.row-text")];
  const element = h("aside.panel", { "aria-label": "The row" }, header, body, footer);

  watch(() => [get("row"), state.dataset], async (current) => {
    element.hidden = !(get("row") && state.dataset);
    if (element.hidden) return fill(body);
    try {
      const row = await current(askAbout("row", { id: get("row") }));
      if (state.cursor?.id !== row.id) update({ cursor: row });
      show(body, row, { decided, text }, current);
    } catch (error) {
      fill(body, failed(error));
    }
  });
  watch(() => [get("row"), state.cursor, state.matches, state.decided, view()], () => {
    const place = cursorPlace();
    const step = (name, title, by) => Object.assign(iconButton(name, title, () => moveBy(by)), { disabled: state.matches.order[place + by] === undefined });
    const steps = place >= 0 && [step("left", "Previous row", -1), step("right", "Next row", 1)];
    fill(header, clippedAtStart("code", get("row")), copyButton(get("row"), "Copy the id"), h("span.spacer"), steps, iconButton("close", "Close the row", () => go({ row: null })));
    const decision = currentRow() && state.decisions.get(state.cursor.position);
    fill(footer, currentRow() && decisionButtons((action) => decideRow(action === decision?.action && !decision.label ? "clear" : action), decision, actions()));
    fill(text, hasTexts() && currentRow() && [textOf(state.cursor, decision), decision?.label && h("s", textOf(state.cursor))]);
    fill(decided, decision && [decisionBadge(decision, actions()), iconButton("undo", "Clear the decision", () => decideRow("clear"))]);
  });
  return element;
}

/** Show a row. `decided` and `text` are the elements that follow the decision about it. */
async function show(body, row, { decided, text }, current) {
  function figure(title, { image, size: [width, height] = [] } = {}, note = null) {
    const alt = `The ${title.toLowerCase()} image`;
    const picture = hasTexts() ? strip(row, image, alt) : h("span.picture", image && h("img", { src: image, alt }));
    if (note) picture.append(note);
    return h("figure", picture, h("figcaption", title, width && h("span.quiet.number", `${width} × ${height}`)));
  }
  const original = figure("Original");
  const similar = h("div.similar");
  const section = (title, ...content) => h("section", h("h3", title), content);
  const copies = (cards) => h("div.thumbnails", cards.map(copyThumbnail));
  const label = !hasTexts() && galleryLink("a.label", { class: state.dataset.classes[row.label].name }, labelOf(row.label));
  const onMap = !hasTexts() && view() !== "map" && link("a", { view: "map" }, "Show on the map");
  const onPage = row.page && galleryLink("a", { page: row.page, sort: "reading" }, "Its page in the gallery");
  const allCopies = row.copy_count > row.copies.length && h("p.footnote", galleryLink("a", { where: `duplicate_group = '${row.group}'` }, "All in the gallery"));
  fill(
    body,
    h("div.figures", original, figure("Normalized", row)),
    hasTexts() && text,
    h("div.verdict", label, findingBadges(row), decided),
    row.notes.map((note) => h("p.notice.warn", note)),
    row.shifted && shiftedText(row),
    row.suggestion && [suggestion(row), state.dataset.caveat && h("p.notice.warn", state.dataset.caveat)],
    row.guesses.map((model) => section(`${model.model}${model.is_tested ? "" : " (not among its test rows)"}`, guesses(model.top, row.label))),
    row.copies.length > 0 && section(`Identical images (${number(row.copy_count)})`, copies(row.copies), allCopies),
    row.near.length > 0 && section("Near-duplicates", copies(row.near)),
    !hasTexts() && section("Most similar", similar),
    section("Columns", facts(row.facts), h("p.footnote", onMap, onPage)),
    lineage(row.id),
  );
  body.scrollTop = 0;

  // These two take longer, and are not asked for a row that a held arrow key only passes.
  await current(new Promise((resolve) => setTimeout(resolve, SETTLING_MILLISECONDS)));
  if (!hasTexts()) showSimilar(similar, { id: row.id }, current, galleryLink("a", { like: row.id }, "More in the gallery"));
  current(askAbout("stages", { id: row.id })).then(
    ([stage]) => original.replaceWith(figure("Original", stage)),
    (error) => original.replaceWith(figure("Original", {}, h("small.quiet", { title: error.message }, "Not in the lake"))),
  );
}

const findingBadges = (row) => row.findings.map((finding) => h(`span.badge.${FINDINGS[finding].tone}`, findingTitle(finding)));

const acceptButton = () => h("button.button", { onclick: () => decideRow("accept") }, "Accept", h("kbd", "A"));

/** Offer a line the text of a neighbour, if the audit has found that the texts around it are shifted. */
function shiftedText({ shifted: [shift, text], direction }) {
  const note = `The texts look shifted. This one, ${counted(Math.abs(shift), "line")} ${shift > 0 ? "further on" : "before"}, fits better:`;
  return h("div.notice.accent.shifted", h("div.suggestion", h("span", note), acceptButton()), textOf({ text, direction }));
}

function suggestion({ suggestion: [label, probability] }) {
  return h("div.notice.accent.suggestion", h("span", "Suggested"), h("strong.clip", labelOf(label)), h("span.quiet.number", percent(probability)), acceptButton());
}

function guesses(top, given) {
  const line = ([label, probability]) => [labelOf(label), meter(probability, label === given ? "good" : "accent"), h("span.quiet.number", percent(probability))];
  return h("div.guesses", top.filter(([, probability], place) => !place || probability >= 0.005).slice(0, GUESSES_SHOWN).map(line));
}

/** Make the fold-out with what `hasy-lake explain` prints, which searches the whole lake and so waits to be opened. */
function lineage(id) {
  const stages = h("div.stages", h("p.quiet", "Looking through the lake…"));
  const stage = ({ title, image: source, facts: lines }) => h("div", h("p", h("img", { src: source, alt: "" }), h("strong", title)), facts(lines));
  const details = h("details", h("summary", "Its way through the lake"), stages);
  const load = () => askAbout("stages", { id, everywhere: true }).then((all) => all.map(stage), (error) => h("p.notice.bad", prose(error.message)));
  details.addEventListener("toggle", async () => fill(stages, await load()), { once: true });
  return details;
}

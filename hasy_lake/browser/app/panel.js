// One row, with all that the lake knows of it.

import { currentRow, cursorPlace, decideRow, moveBy } from "app/acting.js";
import { galleryLink, get, go, link, view } from "app/address.js";
import { failed } from "app/advice.js";
import { FINDINGS, labelOf, thumbnail } from "app/rows.js";
import { askAbout } from "app/server.js";
import { showSimilar } from "app/similar.js";
import { state, update, watch } from "app/state.js";
import { decisionBadge, decisionButtons } from "shared/decisions.js";
import { fill, h, prose } from "shared/dom.js";
import { number, percent } from "shared/format.js";
import { copyButton, facts, iconButton, meter } from "shared/widgets.js";

const GUESSES_SHOWN = 3;
const SETTLING_MILLISECONDS = 120;

export function panel() {
  const [header, body, footer, decided] = [h("header"), h("div.panel-body"), h("footer"), h("span.decided")];
  const element = h("aside.panel", { "aria-label": "The row" }, header, body, footer);

  watch(() => [get("row"), state.dataset], async (current) => {
    element.hidden = !(get("row") && state.dataset);
    if (element.hidden) return fill(body);
    try {
      const row = await current(askAbout("row", { id: get("row") }));
      if (state.cursor?.id !== row.id) update({ cursor: row });
      show(body, row, decided, current);
    } catch (error) {
      fill(body, failed(error));
    }
  });
  watch(() => [get("row"), state.cursor, state.matches, state.decided, view()], () => {
    const place = cursorPlace();
    const step = (name, title, by) => Object.assign(iconButton(name, title, () => moveBy(by)), { disabled: state.matches.order[place + by] === undefined });
    const steps = place >= 0 && [step("left", "Previous row", -1), step("right", "Next row", 1)];
    fill(header, h("code.clip", { title: get("row") }, get("row")), copyButton(get("row"), "Copy the id"), h("span.spacer"), steps, iconButton("close", "Close the row", () => go({ row: null })));
    const decision = currentRow() && state.decisions.get(state.cursor.position);
    fill(footer, currentRow() && decisionButtons((action) => decideRow(action === decision?.action && !decision.label ? "clear" : action), decision));
    fill(decided, decision && [decisionBadge(decision), iconButton("undo", "Clear the decision", () => decideRow("clear"))]);
  });
  return element;
}

async function show(body, row, decided, current) {
  const figure = (picture, title, [width, height] = []) => h("figure", h("span.picture", picture), h("figcaption", title, width && h("span.quiet.number", `${width} × ${height}`)));
  const original = figure(null, "Original");
  const similar = h("div.similar");
  const section = (title, ...content) => h("section", h("h3", title), content);
  const nameOf = ({ label }) => state.dataset.classes[label].name; // Classes that share an image have glyphs that look alike.
  const copies = (cards) => h("div.thumbnails", cards.map((card) => thumbnail(card, [h("span.clip", nameOf(card)), h("span.quiet.clip", card.split)])));
  const allCopies = row.copy_count > row.copies.length && h("p.footnote", galleryLink("a", { where: `duplicate_group = '${row.group}'` }, "All in the gallery"));
  fill(
    body,
    h("div.figures", original, figure(h("img", { src: row.image, alt: "The normalized image" }), "Normalized", [row.size, row.size])),
    h("div.verdict", galleryLink("a.label", { class: nameOf(row) }, labelOf(row.label)), findingBadges(row), decided),
    row.suggestion && [suggestion(row), state.dataset.caveat && h("p.notice.warn", state.dataset.caveat)],
    row.guesses.map((model) => section(`${model.model}${model.is_tested ? "" : " (not among its test rows)"}`, guesses(model.top, row.label))),
    row.copies.length > 0 && section(`Identical images (${number(row.copy_count)})`, copies(row.copies), allCopies),
    row.near.length > 0 && section("Near-duplicates", copies(row.near)),
    section("Most similar", similar),
    section("Columns", facts(row.facts), view() !== "map" && h("p.footnote", link("a", { view: "map" }, "Show on the map"))),
    lineage(row.id),
  );
  body.scrollTop = 0;

  // These two take longer, and are not asked for a row that a held arrow key only passes.
  await current(new Promise((resolve) => setTimeout(resolve, SETTLING_MILLISECONDS)));
  showSimilar(similar, { id: row.id }, current, galleryLink("a", { like: row.id }, "More in the gallery"));
  current(askAbout("stages", { id: row.id })).then(
    ([stage]) => original.replaceWith(figure(h("img", { src: stage.image, alt: "The original image" }), "Original", stage.size)),
    (error) => original.replaceWith(figure(h("small.quiet", { title: error.message }, "Not in the lake"), "Original")),
  );
}

const findingBadges = (row) => row.findings.map((finding) => h(`span.badge.${FINDINGS[finding].tone}`, FINDINGS[finding].title));

function suggestion({ suggestion: [label, probability] }) {
  const accept = h("button.button", { onclick: () => decideRow("accept") }, "Accept", h("kbd", "A"));
  return h("div.notice.accent.suggestion", h("span", "Suggested"), h("strong.clip", labelOf(label)), h("span.quiet.number", percent(probability)), accept);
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

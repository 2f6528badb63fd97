// What the review page shows of one finding, and of all the blank images at once.

import { ACTIONS } from "shared/decisions.js";
import { h } from "shared/dom.js";
import { counted } from "shared/format.js";
import { className } from "shared/widgets.js";

const picture = (page, id, attributes = {}) => h("img", { src: page.images[id], alt: id, title: id, ...attributes });

function badge(decision) {
  if (!decision) return null;
  const { done, tone } = ACTIONS[decision.action];
  return h(`span.badge.clip.${tone}`, decision.label ? `${done} as ${decision.label}` : done);
}

export function findingCard(page, finding, decision) {
  function side(title, role) {
    const label = finding[role];
    if (label === null) return null;
    const examples = (page.examples[label] ?? []).map((id) => picture(page, id));
    return h("section", h("h3", title), h("h2", { id: role }, className(page.classes[label])), h("div.examples", { id: `${role}-examples` }, examples));
  }
  const caption = h("figcaption", h("p.quiet", { id: "id" }, finding.id), h("p", { id: "decision" }, badge(decision)));
  const figure = h("figure", picture(page, finding.id, { id: "image" }), caption);
  return h("div.finding", figure, side("Given", "given"), side("Suggested", "suggested"), h("p", finding.why));
}

/** Show the blank images. A click takes one out of `chosen`, the set of ids that the next decision is about, or back in. */
export function blanksCard(page, findings, decisions, chosen) {
  function tile({ id, given }) {
    const onclick = ({ currentTarget }) => (currentTarget.ariaPressed = !chosen.delete(id) && Boolean(chosen.add(id)));
    const caption = badge(decisions.get(id)) ?? h("span.clip.quiet", page.classes[given].name);
    return h("button", { "aria-pressed": `${chosen.has(id)}`, onclick }, picture(page, id), caption);
  }
  const advice = "A decision is about all that are marked. Click one to leave it for the next decision.";
  return [h("h2", counted(findings.length, "blank image")), h("p.quiet", advice), h("div.blanks", findings.map(tile))];
}

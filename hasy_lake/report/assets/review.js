// The review page. It goes through the findings in steps: all the blank images are one, and each other finding is one.

import { blanksCard, findingCard } from "report/cards.js";
import { Store } from "report/store.js";
import { Decisions } from "shared/decisions.js";
import { openDialog } from "shared/dialog.js";
import { fill, h, prose } from "shared/dom.js";
import { counted, number } from "shared/format.js";
import { icon } from "shared/icons.js";
import { bindKeys } from "shared/keys.js";
import { pickClass } from "shared/picker.js";
import { toast } from "shared/toast.js";
import { emptyState, snippet } from "shared/widgets.js";

const element = (selector) => document.querySelector(selector);
const page = JSON.parse(element("#page").textContent);
const { dataset, classes, findings } = page;
const blanks = findings.filter((finding) => finding.is_blank);
const steps = [...(blanks.length ? [blanks] : []), ...findings.filter((finding) => !finding.is_blank).map((finding) => [finding])];
const labels = new Map(findings.map(({ id, given }) => [id, classes[given].name]));
const store = new Store(page.store, labels);
let place = 0;
/** The ids of the rows that the next decision is about. */
let chosen = new Set();

class ReviewDecisions extends Decisions {
  /** Take back a decision, and go to its rows. */
  async undo() {
    const ids = await super.undo();
    const step = steps.findIndex((rows) => rows.some(({ id }) => id === ids?.[0]));
    if (step >= 0) goTo(step, ids);
  }
}
const decisions = new ReviewDecisions(store);
const undecided = (step) => step.map(({ id }) => id).filter((id) => !decisions.get(id));

/** Show a step. Unless `ids` are given, its undecided rows are chosen, or all of them if none is undecided. */
function goTo(step, ids = null) {
  place = Math.max(0, Math.min(step, steps.length));
  const rows = steps[place] ?? [];
  chosen = new Set(ids ?? (undecided(rows).length ? undecided(rows) : rows.map(({ id }) => id)));
  element("#scroller").scrollTop = 0;
  show();
}

function decide(decision) {
  if (!chosen.size) return steps[place] && toast("Mark at least one image first.");
  decisions.decide([...chosen], decision);
  const rest = undecided(steps[place]).filter((id) => !chosen.has(id));
  if (rest.length) goTo(place, rest);
  else goTo(place + 1);
}

async function chooseClass() {
  if (!steps[place]) return;
  const [{ given, suggested, is_blank }] = steps[place];
  const offered = classes.filter((_, label) => is_blank || label !== given);
  const label = await pickClass("Relabel as", offered, suggested === null ? [] : [classes[suggested].name]);
  if (label !== null) decide({ action: "relabel", label });
}

function takeSuggestion() {
  const suggested = classes[steps[place]?.[0].suggested];
  if (suggested) decide({ action: "relabel", label: suggested.name });
  else chooseClass();
}

async function save() {
  await decisions.reload();
  if (!decisions.all.size) return toast("There is no decision to save yet.");
  const download = `${dataset}-corrections.csv`;
  h("a", { href: URL.createObjectURL(new Blob([store.asCsv()], { type: "text/csv" })), download }).click();
  const advice = `Move the download \`${download}\` beside \`params.yaml\`. Then add this line under \`datasets:\`, put in your name, and run \`hasy-lake build\`.`;
  const caveat = "The download has only this browser's decisions. If a file of that name is there from `hasy-lake browse` or from someone else, add the download's lines to it, and do not replace it.";
  openDialog(`Saved ${counted(decisions.all.size, "decision")}`, h("p", prose(advice)), snippet(page.params), h("p.quiet", prose(caveat)));
}

const COMMANDS = [
  { title: "Keep", icon: "keep", tone: "good", key: "k", run: () => decide({ action: "keep" }) },
  { title: "Relabel", icon: "relabel", tone: "accent", key: "r", run: takeSuggestion },
  { title: "Other class", icon: "search", tone: "accent", key: "o", run: chooseClass },
  { title: "Drop", icon: "drop", tone: "bad", key: "d", run: () => decide({ action: "drop" }) },
  { title: "Undo", icon: "undo", key: "u", run: () => decisions.undo() },
  { title: "Back", icon: "left", key: "ArrowLeft", shown: "←", repeats: true, run: () => goTo(place - 1) },
  { title: "Skip", icon: "right", key: "ArrowRight", shown: "→", repeats: true, run: () => goTo(place + 1) },
];
const SAVE = { title: "Save", icon: "save", tone: "primary", key: "s", run: save };

function button({ title, icon: name, tone = "", key, shown, run }) {
  // A held Enter would click the focused button again and again.
  const onkeydown = (event) => event.repeat && event.key === "Enter" && event.preventDefault();
  return h(`button.button.${tone}`, { "aria-label": title, onclick: run, onkeydown }, icon(name), title, h("kbd", shown ?? key.toUpperCase()));
}

function notices() {
  const notice = (text, title, onclick) => h("p.notice.warn", h("span", text), title && h("button.button", { onclick }, title));
  const change = (changes) => {
    store.save(changes);
    decisions.reload();
  };
  const unseen = [...decisions.all.keys()].filter((id) => !labels.has(id));
  const forget = () => confirm(`Forget ${counted(unseen.length, "decision")} for good?`) && change(unseen.map((id) => [id, null]));
  const earlier = store.ofEarlierRelease(dataset).filter(([id]) => !decisions.get(id));
  return [
    store.isFleeting && notice("This browser stores nothing for the page, so save before you close it."),
    unseen.length > 0 && notice(`Save also writes ${counted(unseen.length, "earlier decision")} about rows that are not on this page.`, "Forget", forget),
    earlier.length > 0 && notice(`A page of an earlier release, perhaps of another lake, decided about ${number(earlier.length)} of these rows.`, "Take over", () => change(earlier)),
  ];
}

function card(step) {
  if (!steps.length) return emptyState("keep", "Nothing to review", "The audit found no suspect, conflict or blank image.");
  if (!step) return emptyState("keep", "That was all", "Save your decisions, or go back to change one.");
  return step === blanks ? blanksCard(page, blanks, decisions, chosen) : findingCard(page, step[0], decisions.get(step[0].id));
}

function show() {
  const decided = `${number(findings.length - undecided(findings).length)} decided.`;
  fill(element("#progress"), steps[place] ? `Step ${number(place + 1)} of ${number(steps.length)}. ${decided}` : `That was all. ${decided}`);
  fill(element("#notices"), notices());
  fill(element("main"), card(steps[place]));
}

await decisions.reload();
fill(element("footer"), COMMANDS.map(button));
fill(element("#tools"), button(SAVE));
bindKeys("Review", [...COMMANDS, SAVE].map(({ key, run, repeats }) => ({ keys: [key], run, repeats })));
decisions.addEventListener("change", show);
addEventListener("storage", () => decisions.reload());
const firstOpen = steps.findIndex((step) => undecided(step).length);
goTo(firstOpen < 0 ? steps.length : firstOpen);

// A dialog in which one finds a class by typing a part of its name.

import { openDialog } from "shared/dialog.js";
import { fill, h } from "shared/dom.js";
import { counted } from "shared/format.js";
import { className } from "shared/widgets.js";

const MOST_LISTED = 100;

/**
 * Ask for a class, and resolve to its name, or to null if the dialog is closed.
 *
 * `classes` are `{ name, glyph, rows }`, and those with no rows are not offered. The names in `suggested` come first.
 */
export function pickClass(title, classes, suggested = []) {
  const offered = classes.filter(({ rows }) => rows !== 0);
  const { promise, resolve } = Promise.withResolvers();
  const list = h("div.choices", { role: "listbox", "aria-label": "Classes" });
  const input = h("input.field", { placeholder: "Find a class", "aria-label": "Find a class", autofocus: true, autocapitalize: "off", spellcheck: "false" });
  let listed = [];
  let place = 0;

  function choose({ name }) {
    resolve(name);
    dialog.close();
  }

  function option(choice, index) {
    const note = suggested.includes(choice.name)
      ? h("span.badge.accent", "suggested")
      : h("span.quiet.number", choice.rows ? counted(choice.rows, "row") : "");
    return h("div", { role: "option", "aria-selected": `${index === place}`, onclick: () => choose(choice) }, className(choice), note);
  }

  function show() {
    listed = matchingClasses(offered, input.value, suggested).slice(0, MOST_LISTED);
    fill(list, listed.length ? listed.map(option) : h("p.quiet", "No class has such a name."));
    list.children[place].scrollIntoView({ block: "nearest" });
  }

  input.addEventListener("input", () => {
    place = 0;
    show();
  });
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    if (step === undefined || !listed.length || event.isComposing) return;
    event.preventDefault();
    if (event.key === "Enter") return choose(listed[place]);
    place = (place + step + listed.length) % listed.length;
    show();
  });
  const dialog = openDialog(title, input, list);
  dialog.addEventListener("close", () => resolve(null));
  show();
  return promise;
}

/** Return the classes that fit a typed text, the best fit first: `a` comes before `A`, `\alpha` and `\beta`. */
export function matchingClasses(classes, text, suggested = []) {
  const typed = text.trim();
  const lower = typed.toLowerCase();
  function rank({ name, glyph }) {
    if (!typed) return suggested.includes(name) ? suggested.indexOf(name) : suggested.length;
    const bare = name.replace(/^\\/, "");
    const tests = [name === typed, glyph === typed, bare === typed, bare.toLowerCase() === lower, bare.toLowerCase().startsWith(lower), lower.split(/\s+/).every((word) => name.toLowerCase().includes(word))];
    return tests.indexOf(true);
  }
  return classes.filter((each) => rank(each) >= 0).sort((first, second) => rank(first) - rank(second));
}

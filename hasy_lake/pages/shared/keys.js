// Keyboard shortcuts, and the dialog that lists them.
//
// A binding is `{ keys, title, group, run, when, repeats }`. A key is written as `event.key` gives it, with a letter in
// lower case, and after `mod+` for Control or Command. The first binding whose `when()` holds gets the key. A held key
// acts once, unless the binding `repeats`. A binding is neither used nor listed while its `isOffered()` is false.

import { openDialog } from "shared/dialog.js";
import { h } from "shared/dom.js";

const bindings = [];
const SHOWN_AS = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc", " ": "Space" };
const MODIFIER = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl ";

/** Add bindings under one heading of the help. A binding without a `title` is not listed there. */
export function bindKeys(group, added, isOffered = null) {
  bindings.push(...added.map((binding) => ({ group, isOffered, ...binding })));
}

const offered = () => bindings.filter(({ isOffered }) => !isOffered || isOffered());

export function showKeys() {
  const groups = Map.groupBy(offered().filter((binding) => binding.title), (binding) => binding.group);
  const line = ({ title, keys }) => h("p", h("span", title), keys.map((key) => h("kbd", spelt(key))));
  const sections = [...groups].map(([group, listed]) => h("section", h("h3", group), listed.map(line)));
  openDialog("Keyboard shortcuts", h("div.keys", sections)).style.setProperty("--width", "680px");
}

function spelt(key) {
  const bare = key.replace("mod+", "");
  return (bare === key ? "" : MODIFIER) + (SHOWN_AS[bare] ?? (bare.length === 1 ? bare.toUpperCase() : bare));
}

/** Say whether the focused element has its own use for a key. */
function isTaken({ target, key }) {
  if (document.querySelector("dialog[open]") || target.closest("input, select, textarea")) return true;
  return (key === "Enter" || key === " ") && Boolean(target.closest("button, a, summary"));
}

document.addEventListener("keydown", (event) => {
  if (event.altKey || isTaken(event)) return;
  const key = (event.ctrlKey || event.metaKey ? "mod+" : "") + (event.key.length === 1 ? event.key.toLowerCase() : event.key);
  const binding = offered().find(({ keys, when }) => keys.includes(key) && (!when || when()));
  if (!binding) return;
  event.preventDefault();
  if (binding.repeats || !event.repeat) binding.run(event);
});

// A short message at the foot of the page. A new one replaces the one before.

import { h, prose } from "shared/dom.js";

let shown = null;

/** Show a message, which is a text or nodes. `tone` may be `bad`, and `action` is a button's `{ title, run }`. */
export function toast(message, { tone = "", action = null } = {}) {
  shown?.remove();
  const element = h(`div.toast.${tone}`, { role: tone === "bad" ? "alert" : "status", popover: "manual" });
  element.append(h("span", typeof message === "string" ? prose(message) : message));
  if (action) element.append(h("button", { onclick: action.run }, action.title));
  shown = document.body.appendChild(element);
  element.showPopover(); // A popover stands above an open dialog.
  setTimeout(() => element.remove(), tone === "bad" ? 12000 : 4000);
}

/** Show an error. */
export const complain = (error) => toast(error.message, { tone: "bad" });

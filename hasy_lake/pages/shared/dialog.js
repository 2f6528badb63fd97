// A modal dialog, which Escape, its button or a click beside it closes.

import { h } from "shared/dom.js";
import { iconButton } from "shared/widgets.js";

/** Open a dialog, and return its element. The element leaves the page when it closes. */
export function openDialog(title, ...content) {
  const header = h("header", h("h2", title), iconButton("close", "Close", () => dialog.close()));
  const dialog = h("dialog.dialog", { "aria-label": title, tabindex: -1 }, header, h("div.dialog-body", content));
  dialog.addEventListener("mousedown", (event) => event.target === dialog && dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.appendChild(dialog).showModal();
  (dialog.querySelector("[autofocus]") ?? dialog).focus();
  return dialog;
}

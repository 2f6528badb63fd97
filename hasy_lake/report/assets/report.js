// The report's moving parts. All but its maps can be read without them.

import { drawMap } from "report/map.js";
import { openDialog } from "shared/dialog.js";
import { h } from "shared/dom.js";
import { copyButton, snippet } from "shared/widgets.js";

for (const element of document.querySelectorAll(".snippet")) element.append(copyButton(element.textContent));
document.querySelectorAll(".map").forEach(drawMap);
document.addEventListener("click", ({ target }) => {
  if (!target.matches("img[data-id]")) return;
  const size = target.closest(".lines") ? { class: "whole-line" } : { width: 192 };
  openDialog("One row", h("div.wide", h("img", { src: target.src, alt: "", ...size })), snippet(target.dataset.id));
});

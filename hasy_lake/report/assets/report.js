// The report's moving parts. All but its maps can be read without them.

import { drawMap } from "report/map.js";
import { openDialog } from "shared/dialog.js";
import { h } from "shared/dom.js";
import { copyButton, snippet } from "shared/widgets.js";

for (const element of document.querySelectorAll(".snippet")) element.append(copyButton(element.textContent));
document.querySelectorAll(".map").forEach(drawMap);
document.addEventListener("click", ({ target }) => {
  if (!target.matches("img[data-id]")) return;
  openDialog("One row", h("img", { src: target.src, alt: "", width: 192 }), snippet(target.dataset.id));
});

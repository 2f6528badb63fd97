// The images that are most like a row or a sample.

import { commands } from "app/advice.js";
import { thumbnail } from "app/rows.js";
import { askAbout } from "app/server.js";
import { state } from "app/state.js";
import { fill, h, prose } from "shared/dom.js";
import { number } from "shared/format.js";

/** Fill an element with the rows most like `subject`, which is `{ id }`, `{ strokes }` or `{ photo }`. */
export async function showSimilar(element, subject, current, more = null, start = false) {
  try {
    let answer;
    while ((answer = await current(askAbout("similar", { ...subject, start }))).state === "indexing") {
      fill(element, h("p.quiet", `Indexing ${number(state.dataset.rows)} images. That is done once, and you can go on meanwhile.`));
    }
    if (answer.state === "unindexed") {
      const begin = h("button.button", { onclick: () => showSimilar(element, subject, current, more, true) }, "Index them by shape");
      const text = "With no model, the images are compared by their shapes. Measuring those may take a few minutes.";
      return fill(element, h("div.hint", h("p.quiet", text), begin, h("p.quiet", "Or train a model:"), commands("train")));
    }
    const basis = answer.model ? `By the features of ${answer.model}.` : "By pixels and structure.";
    fill(element, h("div.thumbnails", answer.rows.map((card) => thumbnail(card))), h("p.footnote", h("span.quiet", basis), more));
  } catch (error) {
    fill(element, h("p.notice.bad", prose(error.message)));
  }
}

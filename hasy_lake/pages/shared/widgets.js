// Small pieces that several pages show. Their looks are in base.css.

import { h, prose } from "shared/dom.js";
import { icon } from "shared/icons.js";
import { toast } from "shared/toast.js";

/** Make a button that shows only an icon. `title` is also its name for a screen reader. */
export function iconButton(name, title, onclick) {
  return h("button.button.plain.square", { type: "button", title, "aria-label": title, onclick }, icon(name));
}

export function copyButton(text, title = "Copy") {
  return iconButton("copy", title, () =>
    navigator.clipboard.writeText(text).then(
      () => toast("Copied."),
      () => toast("This browser does not let the page copy. Select the text instead.", { tone: "bad" }),
    ),
  );
}

/** Show a command or some params, with a button that copies them. */
export const snippet = (text) => h("div.snippet", h("pre", text), copyButton(text));

/** Show a class by its name, after its glyph if it has one that differs from the name. */
export function className({ name, glyph }) {
  const hasGlyph = Boolean(glyph) && glyph !== name;
  return h("span.class-name", { title: name }, hasGlyph && h("span.glyph", glyph), h("span.clip", name));
}

/** Show a share between 0 and 1 as a bar. `tone` is `good`, `warn`, `bad` or `accent`. */
export const meter = (share, tone = "accent") => h(`span.meter.${tone}`, { "--share": share });

/** Show pairs of a heading and a value. */
export const facts = (pairs) => h("dl.facts", pairs.map(([heading, value]) => [h("dt", heading), h("dd", value)]));

/** Say why there is nothing to show, and offer what the reader can do about it. */
export function emptyState(iconName, title, text, ...offers) {
  return h("div.empty", icon(iconName), h("h2", title), h("p", prose(text)), offers);
}

/** Show the name of a row or a page. Such names start alike, so one that is too long loses its start. */
export const clippedAtStart = (tag, name) => h(`${tag}.clip`, { title: name, dir: "rtl" }, h("bdi", { dir: "ltr" }, name));

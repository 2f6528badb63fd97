// The colours of a column on the map, and the legend that explains them.

import { classNamed } from "app/rows.js";
import { unpacked } from "app/server.js";
import { toggleFacet } from "app/sidebar.js";
import { state } from "app/state.js";
import { categoryColours, css, NO_VALUE, rampColours } from "shared/colours.js";
import { h } from "shared/dom.js";
import { number } from "shared/format.js";

const FACET_OF = { label_name: "class", source: "source", split: "split", writer: "writer" };
const MOST_LISTED = 400;
const MOST_UNFOLDED = 14;

/** Turn the server's answer into each point's code, each code's colour, and the names to write on the map. */
export function colouringOf(column, { codes, values, range, shades }) {
  const colours = [...(range ? rampColours(shades) : categoryColours(values.length)), NO_VALUE];
  const glyphs = new Map(state.dataset.classes.map(({ name, glyph }) => [name, glyph]));
  const isClass = column === "label_name" || column === "guess";
  const names = isClass && values ? values.map((name) => glyphs.get(name) ?? name) : [];
  return { column, isClass, codes: unpacked(codes, Uint16Array), colours, names, values, range };
}

export function legend({ column, isClass, codes, colours, values, range }, title) {
  const counts = new Uint32Array(colours.length);
  for (const code of codes) counts[code] += 1;
  const entry = (code, text, onclick) => h(onclick ? "button.option" : "p.option", { onclick }, h("span.swatch", { "--colour": css(colours[code]) }), text, h("span.number", number(counts[code])));
  const rest = counts.at(-1) > 0 && entry(colours.length - 1, h("span.quiet", "none"));
  const fold = (isOpen, ...content) => h("details", { open: isOpen && innerWidth > 720 }, h("summary", title), h("div", content));
  if (range) {
    const ramp = h("div.ramp", { "--colours": colours.slice(0, -1).map(css).join() });
    return fold(true, ramp, h("p.ends.quiet.number", range.map((end) => h("span", Number(end.toPrecision(3))))), rest);
  }
  const listed = [...values.keys()];
  if (values.length > MOST_UNFOLDED) listed.sort((first, second) => counts[second] - counts[first]);
  const entries = listed.slice(0, MOST_LISTED).map((code) => {
    const text = isClass ? classNamed(values[code]) : h("span.clip", values[code]);
    return entry(code, text, FACET_OF[column] && (() => toggleFacet(FACET_OF[column], values[code])));
  });
  const more = values.length > MOST_LISTED && h("p.option.quiet", `and ${number(values.length - MOST_LISTED)} more`);
  return fold(values.length <= MOST_UNFOLDED, entries, more, rest);
}

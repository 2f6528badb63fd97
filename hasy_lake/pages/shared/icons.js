// Line icons, each one path on a grid of 16 by 16.

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const PATHS = {
  gallery: "M2.5 2.5h4.25v4.25h-4.25zM9.25 2.5h4.25v4.25h-4.25zM2.5 9.25h4.25v4.25h-4.25zM9.25 9.25h4.25v4.25h-4.25z",
  map: ring(4.5, 5, 2) + ring(11.5, 4, 1.3) + ring(10.5, 11, 2.5) + ring(3.8, 12, 1),
  models: "M3 13.5v-5M8 13.5v-11M13 13.5v-8",
  draw: "m2.5 13.5.7-3.2 7.6-7.6a1.77 1.77 0 0 1 2.5 2.5l-7.6 7.6zM9.5 4l2.5 2.5",
  keep: "m3 8.5 3.2 3.2L13 4.5",
  relabel: "M2.5 2.5h5.2l6 6-5.2 5.2-6-6zM5.5 5.5h.01",
  drop: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9",
  undo: "M5.5 3 2.5 6l3 3M2.5 6h7a3.75 3.75 0 0 1 0 7.5H7",
  close: "m4 4 8 8M12 4l-8 8",
  left: "m10 3.5-4.5 4.5L10 12.5",
  right: "m6 3.5 4.5 4.5L6 12.5",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  lasso: "M5 10.6C3.2 10 2 8.7 2 7c0-2.2 2.7-4 6-4s6 1.8 6 4-2.7 4-6 4H6.5M5.2 12.3c0 .9-.5 1.6-1.4 2" + ring(5.2, 11, 1.2),
  search: `${ring(7, 7, 4.5)}M10.3 10.3 13.5 13.5`,
  filter: "M2 4h12M4.5 8h7M6.5 12h3",
  copy: "M5.5 5.5h8v8h-8zM10.5 5.5v-3h-8v8h3",
  cut: "m8 2 6 3-6 3-6-3zM2 8l6 3 6-3M2 11l6 3 6-3",
  photo: `M2 3h12v10H2zM2 11l3.5-3 3 2.5 2-1.5L14 11.5${ring(10.5, 6, 0.6)}`,
  save: "M8 2.5v8M4.5 7 8 10.5 11.5 7M2.5 13.5h11",
  theme: `${ring(8, 8, 5.5)}M8 2.5v11M8 6l2.8-2.7M8 9.3l4.6-4.3M8 12.5l5.4-5`,
  keyboard: "M1.5 4h13v8.5h-13zM4.5 6.7h.01M8 6.7h.01M11.5 6.7h.01M5 9.8h6",
  alert: "M8 2.5 14 13H2zM8 6.5v3M8 11.3h.01",
};

export function icon(name) {
  const make = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const svg = make("svg");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(make("path")).setAttribute("d", PATHS[name]);
  return svg;
}

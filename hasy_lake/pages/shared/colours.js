// The colours of a map's points, as `[red, green, blue]`. They read on a light page and on a dark one.

const DISTINCT = ["5b6ee8", "e8833a", "2fa86f", "e04f66", "9a62dc", "21a5c4", "c9a011", "dc62b5", "7c9c2c", "a2735a"];
const RAMP = ["8fa3bf", "4f8fd6", "7b5fd9", "d34f9a", "f0652f"];
export const NO_VALUE = [150, 153, 163];

const parsed = (hex) => hex.match(/../g).map((pair) => parseInt(pair, 16));

export const css = (colour) => `rgb(${colour.join(" ")})`;

/** Return a colour for each of `count` categories. Beyond ten, neighbours in the list get hues that lie far apart. */
export function categoryColours(count) {
  if (count <= DISTINCT.length) return DISTINCT.slice(0, count).map(parsed);
  return Array.from({ length: count }, (_, index) => fromHsl((232 + index * 137.508) % 360, 0.62, [0.52, 0.42, 0.6][index % 3]));
}

/** Return `count` colours that run from low values to high ones. */
export function rampColours(count) {
  return Array.from({ length: count }, (_, index) => {
    const place = (index / count) * (RAMP.length - 1);
    return mixed(parsed(RAMP[Math.floor(place)]), parsed(RAMP[Math.floor(place) + 1]), place % 1);
  });
}

/** Return the colour that lies this share of the way from one colour to another. */
export const mixed = (from, to, share) => from.map((value, channel) => Math.round(value + (to[channel] - value) * share));

function fromHsl(hue, saturation, lightness) {
  const reach = saturation * Math.min(lightness, 1 - lightness);
  return [0, 8, 4].map((offset) => {
    const turn = (offset + hue / 30) % 12;
    return Math.round(255 * (lightness - reach * Math.max(-1, Math.min(turn - 3, 9 - turn, 1))));
  });
}

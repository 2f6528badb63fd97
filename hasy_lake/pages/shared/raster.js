// Painting dots and small images straight into a canvas's pixels. Without a graphics card, a call for each of
// 168,000 dots takes the canvas many frames, and WebGL is emulated. A loop over an array takes a part of one frame.

/** Pack `[red, green, blue]` into one opaque pixel. */
export const packed = ([red, green, blue]) => (0xff000000 | (blue << 16) | (green << 8) | red) >>> 0;

export class Raster {
  constructor(width, height) {
    this.image = new ImageData(width, height);
    this.pixels = new Uint32Array(this.image.data.buffer);
  }

  /**
   * Paint a round dot of `diameter` pixels for each point in `indices`, in the pixel `colours[codes[point]]`.
   * A point lies at `x * scale + left` and `y * scale + top`.
   */
  dots({ x, y, codes }, indices, colours, { scale, left, top }, diameter) {
    const { pixels, image: { width, height } } = this;
    const offsets = disc(diameter, width);
    const [firstX, firstY, lastX, lastY] = [left - diameter / 2 + 0.5, top - diameter / 2 + 0.5, width - diameter, height - diameter];
    for (let place = 0; place < indices.length; place++) {
      const point = indices[place];
      const column = x[point] * scale + firstX;
      const row = y[point] * scale + firstY;
      if (column < 0 || row < 0 || column > lastX || row > lastY) continue;
      const corner = (row | 0) * width + (column | 0);
      const colour = colours[codes[point]];
      for (let part = 0; part < offsets.length; part++) pixels[corner + offsets[part]] = colour;
    }
  }

  /** Paint a square image of bytes, `side` pixels wide, about a centre. `shades` has the pixel for each byte. */
  tile(ink, shades, centreX, centreY, side) {
    const { pixels, image: { width, height } } = this;
    const size = Math.sqrt(ink.length);
    const step = size / side;
    const [left, top] = [Math.round(centreX - side / 2), Math.round(centreY - side / 2)];
    const [first, last] = [Math.max(0, -left), Math.min(side, width - left)];
    for (let row = Math.max(0, -top); row < Math.min(side, height - top); row++) {
      const [source, target] = [((row * step) | 0) * size, (top + row) * width + left];
      for (let column = first; column < last; column++) pixels[target + column] = shades[ink[source + ((column * step) | 0)]];
    }
  }
}

/** List the pixels of a disc, as offsets from the corner of its square in an image of this width. */
function disc(diameter, width) {
  const offsets = [];
  const middle = (diameter - 1) / 2;
  for (let row = 0; row < diameter; row++) {
    for (let column = 0; column < diameter; column++) {
      if (Math.hypot(row - middle, column - middle) <= diameter / 2) offsets.push(row * width + column);
    }
  }
  return Int32Array.from(offsets);
}

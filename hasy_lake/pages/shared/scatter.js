// A map of points that one can pan, zoom, tap and lasso. Its dots become their images as one zooms in.

import { mixed } from "shared/colours.js";
import { h } from "shared/dom.js";
import { watchGestures } from "shared/gestures.js";
import { spreadOut, thickestSpots } from "shared/placing.js";
import { packed, Raster } from "shared/raster.js";

const TILE = 32;
const MOST_ZOOM = 2000;
const MOST_IMAGES_KEPT = 20000;
const MOST_NAMES = 90;

export class Scatter {
  canvas = h("canvas.scatter", { role: "img", "aria-label": "A map of the images" });
  #context = this.canvas.getContext("2d", { alpha: false });
  #points; #handlers; #bounds; #camera; #raster; #lit; #dimmed; #spots; #spread; #tones; #wholeScale;
  #colours = [[91, 110, 232]];
  #names = [];
  #inks = new Map();
  #tiles = [];
  #outline = null;
  #marked = null;
  #isLasso = false;
  #isTracing = false;
  #isLoading = false;
  #frame = 0;

  /**
   * `x` and `y` are the points' coordinates, with y pointing down. A later point covers an earlier one.
   *
   * The handlers are all optional. `loadInk(points)` resolves to a square image of bytes, in which 255 is ink, for each
   * point or for the first few. `onTap(point)` and `onHover(point, x, y)` get null beside the points. `onLasso(outline)`
   * gets `[x, y]` pairs.
   */
  constructor(x, y, handlers = {}) {
    this.#points = { x, y, codes: new Uint16Array(x.length) };
    this.#handlers = handlers;
    const range = (values) => [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
    const [[left, right], [top, bottom]] = [range(x), range(y)];
    this.#bounds = { x: (left + right) / 2, y: (top + bottom) / 2, width: right - left || 1, height: bottom - top || 1 };
    this.light(null);
    this.fit();
    this.#listen();
  }

  /** Give each point the colour `colours[codes[point]]`. Each of `names` is written where its code lies thickest. */
  colour(codes, colours, names = []) {
    this.#points.codes = codes;
    [this.#colours, this.#names, this.#spots] = [colours, names, null];
    this.restyle();
  }

  /** Dim every point for which `isLit(point)` is false. Null lights them all. */
  light(isLit) {
    const all = new Int32Array(this.#points.x.length).map((_, point) => point);
    this.#lit = isLit ? all.filter(isLit) : all;
    this.#dimmed = isLit ? all.filter((point) => !isLit(point)) : [];
    this.#spots = this.#spread = null;
    this.#request();
  }

  /** Draw a ring around one point, or around none. */
  mark(point) {
    this.#marked = point;
    this.#request();
  }

  /** Draw the outline of a lasso, or none. */
  outline(corners) {
    this.#outline = corners;
    this.#request();
  }

  /** Whether dragging draws a lasso. It does so with Shift held in any case. */
  set isLasso(value) {
    this.#isLasso = this.canvas.classList.toggle("lasso", value);
  }

  fit() {
    this.#camera = { x: this.#bounds.x, y: this.#bounds.y, zoom: 1 };
    this.#request();
  }

  /** Move to a point, close enough to see its image. */
  visit(point) {
    this.#camera = { x: this.#points.x[point], y: this.#points.y[point], zoom: Math.max(this.#camera.zoom, 2 * this.#imageZoom) };
    this.#request();
  }

  /** Zoom about a place on the canvas, which is by default its middle. */
  zoom(factor, x = this.canvas.clientWidth / 2, y = this.canvas.clientHeight / 2) {
    const before = this.#toMap(x, y);
    this.#camera.zoom = Math.max(0.5, Math.min(MOST_ZOOM, this.#camera.zoom * factor));
    const after = this.#toMap(x, y);
    this.#camera.x += before[0] - after[0];
    this.#camera.y += before[1] - after[1];
    this.#request();
  }

  /** Take up the page's colours again, after its theme has changed. */
  restyle() {
    this.#tones = null;
    this.#request();
  }

  #listen() {
    const { onTap, onHover, onLasso } = this.#handlers;
    let outlineBefore = null;
    new ResizeObserver(() => this.#paint()).observe(this.canvas);
    watchGestures(this.canvas, {
      start: (x, y, event) => {
        onHover?.(null);
        this.#isTracing = Boolean(onLasso) && (this.#isLasso || event.shiftKey);
        if (this.#isTracing) [outlineBefore, this.#outline] = [this.#outline, [this.#toMap(x, y)]];
      },
      drag: (x, y, dx, dy) => {
        if (this.#isTracing) return this.outline([...this.#outline, this.#toMap(x, y)]);
        const { scale } = this.#transform();
        this.#camera.x -= dx / scale;
        this.#camera.y -= dy / scale;
        this.#request();
      },
      end: () => {
        if (!this.#isTracing) return;
        this.#isTracing = false;
        if (this.#outline.length > 3) onLasso(this.#outline);
        else this.outline(outlineBefore);
      },
      zoom: (factor, x, y) => {
        onHover?.(null);
        this.zoom(factor, x, y);
      },
      tap: (x, y) => onTap?.(this.#pointAt(x, y, 18)),
      hover: (x, y) => {
        const point = x === undefined ? null : this.#pointAt(x, y, 8);
        this.canvas.classList.toggle("pointing", point !== null);
        onHover?.(point, x, y);
      },
    });
  }

  /** The zoom from which images are shown, at which a few thousand points are in sight. */
  get #imageZoom() {
    return Math.max(1.9, Math.sqrt(this.#lit.length / 3000));
  }

  /** Return how the map's coordinates become the canvas's, in which a CSS pixel is `ratio` long. */
  #transform(ratio = 1) {
    const [width, height] = [this.canvas.clientWidth * ratio, this.canvas.clientHeight * ratio];
    // The whole map keeps filling a canvas that changes its size, and a closer view keeps its scale.
    if (this.#camera.zoom === 1 || !this.#wholeScale) {
      this.#wholeScale = (0.9 * Math.min(width / this.#bounds.width, height / this.#bounds.height)) / ratio;
    }
    const scale = this.#wholeScale * this.#camera.zoom * ratio;
    return { scale, left: width / 2 - this.#camera.x * scale, top: height / 2 - this.#camera.y * scale };
  }

  #toMap(x, y) {
    const { scale, left, top } = this.#transform();
    return [(x - left) / scale, (y - top) / scale];
  }

  /** Return the point whose image lies at a place on the canvas, or else the nearest lit one within `reach` pixels. */
  #pointAt(canvasX, canvasY, reach) {
    const tile = this.#tiles.find(({ x, y, side }) => Math.max(Math.abs(x - canvasX), Math.abs(y - canvasY)) <= side / 2);
    if (tile) return tile.point;
    const { x, y } = this.#points;
    const [mapX, mapY] = this.#toMap(canvasX, canvasY);
    let [nearest, least] = [null, (reach / this.#transform().scale) ** 2];
    for (const point of this.#lit) {
      const square = (x[point] - mapX) ** 2 + (y[point] - mapY) ** 2;
      if (square <= least) [nearest, least] = [point, square];
    }
    return nearest;
  }

  #request() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#paint();
    });
  }

  #paint() {
    const ratio = Math.min(devicePixelRatio, 2);
    const [width, height] = [this.canvas.clientWidth, this.canvas.clientHeight].map((side) => Math.round(side * ratio));
    if (!width || !height) return;
    if (this.#raster?.image.width !== width || this.#raster.image.height !== height) {
      this.#raster = new Raster(width, height);
      Object.assign(this.canvas, { width, height });
    }
    this.#tones ??= tonesOf(this.canvas, this.#colours);
    const showsImages = Boolean(this.#handlers.loadInk) && this.#camera.zoom >= this.#imageZoom;
    const transform = this.#transform(ratio);
    // A dot is the larger, the fewer points share the canvas.
    const diameterAmong = (count) => Math.round(ratio * Math.max(1.4, Math.min(5, (0.33 * this.#camera.zoom * Math.min(width, height)) / ratio / Math.sqrt(count))));
    this.#raster.pixels.fill(packed(this.#tones.paper));
    this.#raster.dots(this.#points, this.#dimmed, this.#tones.dimmed, transform, diameterAmong(this.#points.x.length));
    this.#raster.dots(this.#points, this.#lit, showsImages ? this.#tones.pale : this.#tones.full, transform, diameterAmong(this.#lit.length));
    this.#tiles = showsImages ? this.#paintImages(ratio) : [];
    this.#context.putImageData(this.#raster.image, 0, 0);
    this.#context.setTransform(ratio, 0, 0, ratio, 0, 0);
    if (!showsImages) this.#paintNames();
    this.#paintMarks();
    this.canvas.dataset.images = this.#tiles.length;
  }

  /** Paint the images that are in sight and at hand, ask for those that are not at hand, and list the painted ones. */
  #paintImages(ratio) {
    const { scale, left, top } = this.#transform();
    const side = this.#camera.zoom >= 12 * this.#imageZoom ? 2 * TILE : TILE;
    // The choice changes only at steps of the zoom, and never in panning, so that the images do not flicker.
    const gap = (side + 5) / 2 ** (Math.floor(3 * Math.log2(scale)) / 3);
    if (this.#spread?.gap !== gap) this.#spread = { gap, points: spreadOut(this.#points, this.#lit, gap) };
    const [width, height] = [this.canvas.clientWidth, this.canvas.clientHeight];
    const [tiles, missing] = [[], []];
    for (const point of this.#spread.points) {
      const x = this.#points.x[point] * scale + left;
      const y = this.#points.y[point] * scale + top;
      if (x < -side || y < -side || x > width + side || y > height + side) continue;
      const ink = this.#inks.get(point);
      if (ink) {
        this.#raster.tile(ink, this.#tones.shades(this.#points.codes[point]), x * ratio, y * ratio, Math.round(side * ratio));
        tiles.push({ point, x, y, side });
      } else missing.push(point);
    }
    if (missing.length && !this.#isLoading) this.#load(missing);
    return tiles;
  }

  async #load(points) {
    this.#isLoading = true;
    const inks = await this.#handlers.loadInk(points).finally(() => (this.#isLoading = false));
    if (!inks) return;
    if (this.#inks.size > MOST_IMAGES_KEPT) this.#inks.clear();
    inks.forEach((ink, place) => this.#inks.set(points[place], ink));
    this.#request();
  }

  #paintNames() {
    if (!this.#names.length) return;
    this.#spots ??= thickestSpots(this.#points, this.#lit, Math.max(this.#bounds.width, this.#bounds.height));
    const { scale, left, top } = this.#transform();
    const [width, height] = [this.canvas.clientWidth, this.canvas.clientHeight];
    const context = Object.assign(this.#context, { font: this.#tones.font, textAlign: "center", textBaseline: "middle" });
    const written = [];
    for (const spot of this.#spots) {
      const [name, x, y] = [this.#names[spot.code], Math.round(spot.x * scale + left), Math.round(spot.y * scale + top)];
      if (!name || x < 0 || y < 0 || x > width || y > height || written.length >= MOST_NAMES) continue;
      const half = (spot.half ??= context.measureText(name).width / 2 + 5);
      if (written.some((other) => Math.abs(other.x - x) < other.half + half + 10 && Math.abs(other.y - y) < 28)) continue;
      written.push({ x, y, half });
      context.fillStyle = `rgb(${this.#tones.paper.join(" ")} / 0.82)`;
      context.beginPath();
      context.roundRect(x - half, y - 9, 2 * half, 18, 5);
      context.fill();
      context.fillStyle = this.#tones.text;
      context.fillText(name, x, y + 1);
    }
  }

  #paintMarks() {
    const { scale, left, top } = this.#transform();
    const context = Object.assign(this.#context, { strokeStyle: this.#tones.text, lineWidth: 1.5 });
    if (this.#outline) {
      context.beginPath();
      for (const [x, y] of this.#outline) context.lineTo(x * scale + left, y * scale + top);
      context.closePath();
      context.setLineDash([5, 4]);
      context.stroke();
      context.setLineDash([]);
    }
    if (this.#marked !== null) {
      const side = this.#tiles.find(({ point }) => point === this.#marked)?.side;
      context.beginPath();
      context.arc(this.#points.x[this.#marked] * scale + left, this.#points.y[this.#marked] * scale + top, side ? 0.75 * side : 9, 0, 7);
      context.stroke();
    }
  }
}

/** Work out the pixels in which points of these colours are painted on the canvas's own background. */
function tonesOf(canvas, colours) {
  const { backgroundColor, color, fontFamily } = getComputedStyle(canvas);
  const [paper, text] = [backgroundColor, color].map((value) => value.match(/[\d.]+/g).slice(0, 3).map(Number));
  const toned = (change) => Uint32Array.from(colours, (colour) => packed(change(colour)));
  const shades = new Map();
  function shadesOf(colour) {
    const [tint, ink] = [mixed(paper, colour, 0.13), mixed(colour, text, 0.3)];
    return new Uint32Array(256).map((_, level) => packed(mixed(tint, ink, level / 255)));
  }
  return {
    paper,
    text: color,
    font: `600 12px ${fontFamily}`,
    full: toned((colour) => colour),
    pale: toned((colour) => mixed(paper, colour, 0.45)),
    dimmed: toned(() => mixed(paper, text, 0.11)),
    shades: (code) => shades.get(code) ?? shades.set(code, shadesOf(colours[code])).get(code),
  };
}

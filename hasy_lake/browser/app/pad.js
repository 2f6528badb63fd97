// A square to draw on with a mouse, a pen or a finger.

import { h } from "shared/dom.js";
import { keepTouches } from "shared/gestures.js";

const SIDE = 400;
const SHARPNESS = 2;

export class Pad {
  canvas = h("canvas", { width: SIDE * SHARPNESS, height: SIDE * SHARPNESS, role: "img", "aria-label": "The drawing pad" });
  /** Lists of `[x, y]`, on a square of `SIDE` however large the pad is shown. */
  strokes = [];

  /** `onStart()` is called as the pen goes down, and `onEnd()` as it is lifted. */
  constructor({ onStart, onEnd }) {
    let pen = null;
    keepTouches(this.canvas);
    this.canvas.addEventListener("pointerdown", (event) => {
      if (pen !== null || event.button !== 0) return;
      this.canvas.setPointerCapture((pen = event.pointerId));
      onStart();
      this.set([...this.strokes, [this.#placeOf(event)]]);
    });
    this.canvas.addEventListener("pointermove", (event) => {
      if (event.pointerId !== pen) return;
      this.strokes.at(-1)?.push(this.#placeOf(event));
      this.paint();
    });
    this.canvas.addEventListener("lostpointercapture", () => {
      pen = null;
      onEnd();
    });
  }

  set(strokes) {
    this.strokes = strokes;
    this.paint();
  }

  paint() {
    const context = this.canvas.getContext("2d");
    context.reset();
    context.scale(SHARPNESS, SHARPNESS);
    Object.assign(context, { lineWidth: 7, lineCap: "round", lineJoin: "round", strokeStyle: getComputedStyle(this.canvas).color });
    for (const stroke of this.strokes) {
      context.moveTo(stroke[0][0] - 0.01, stroke[0][1]); // A line of no length would leave no dot.
      for (const point of stroke) context.lineTo(...point);
    }
    context.stroke();
  }

  #placeOf({ clientX, clientY }) {
    const { left, top, width } = this.canvas.getBoundingClientRect();
    return [clientX - left, clientY - top].map((value) => Math.round((10 * value * SIDE) / width) / 10);
  }
}

// Dragging, pinching, scrolling and tapping on an element, with a mouse or with fingers.

const TAP_PIXELS = 5;

/**
 * Keep the browser from reading an element's touches as gestures of its own. Whatever `touch-action` says, Chromium
 * takes a quick stroke for a fling, and spends the next tap on stopping that.
 */
export function keepTouches(element) {
  element.addEventListener("touchstart", (event) => event.cancelable && event.preventDefault(), { passive: false });
}

/**
 * Report gestures in the element's own pixels. The handlers are `start(x, y, event)`, `drag(x, y, dx, dy)`, `end()`,
 * `zoom(factor, x, y)`, `tap(x, y)` and `hover(x, y)`. `hover` gets no arguments when the mouse leaves.
 */
export function watchGestures(element, { start, drag, end, zoom, tap, hover }) {
  const pointers = new Map();
  let travelled = 0;

  function placeOf(event) {
    const { left, top } = element.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  keepTouches(element);
  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    element.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, placeOf(event));
    travelled = pointers.size > 1 ? Infinity : 0;
    if (pointers.size === 1) start(...placeOf(event), event);
  });
  element.addEventListener("pointermove", (event) => {
    const [x, y] = placeOf(event);
    if (!pointers.has(event.pointerId)) return hover(x, y);
    const [lastX, lastY] = pointers.get(event.pointerId);
    pointers.set(event.pointerId, [x, y]);
    travelled += Math.hypot(x - lastX, y - lastY);
    if (pointers.size === 1) return drag(x, y, x - lastX, y - lastY);
    // Zooming about the other finger keeps both fingers on what they touched.
    const [, [otherX, otherY]] = [...pointers].find(([id]) => id !== event.pointerId);
    zoom((Math.hypot(x - otherX, y - otherY) || 1) / (Math.hypot(lastX - otherX, lastY - otherY) || 1), otherX, otherY);
  });
  for (const type of ["pointerup", "pointercancel"]) {
    element.addEventListener(type, (event) => {
      if (!pointers.delete(event.pointerId) || pointers.size) return;
      end();
      if (type === "pointerup" && travelled < TAP_PIXELS) tap(...placeOf(event));
    });
  }
  element.addEventListener("pointerleave", () => hover());
  element.addEventListener("wheel", (event) => {
    event.preventDefault();
    // A pinch on a touchpad comes as small steps of the wheel with Control held, and some mice count in lines.
    const pixels = event.deltaY * (event.deltaMode ? 30 : event.ctrlKey ? 5 : 1);
    zoom(2 ** (-Math.max(-200, Math.min(200, pixels)) / 300), ...placeOf(event));
  }, { passive: false });
}

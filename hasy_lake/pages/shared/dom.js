// Building elements. Every text becomes a text node, so a label or an id can never become markup.

/**
 * Make an element, as in `h("button.button.plain", { onclick, title }, "Undo")`.
 *
 * The attributes may be left out. A name that starts with `on` adds a listener, and one that starts with `--` sets a
 * CSS variable. An attribute or a child that is null, undefined or false is left out, and lists are flattened.
 */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (!isGiven(value)) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replace an element's children, and return the element. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isGiven));
  return element;
}

/** Return the nodes of a message in which backticks enclose code. */
export function prose(text) {
  return text.split(/`([^`]+)`/).map((part, place) => (place % 2 ? h("code", part) : part));
}

const isGiven = (value) => value !== null && value !== undefined && value !== false;

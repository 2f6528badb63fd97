// What the page knows beyond its address, and how the parts of the page follow it.

export const state = {
  /** The server's last answer about the lake's datasets and their changes. */
  lake: null,
  /** The description of the dataset that is shown. It is a new object whenever the lake has changed. */
  dataset: null,
  /** The error that keeps the dataset from being shown. */
  failure: null,
  isOffline: false,
  /** The rows that meet the filter: `order` has their positions, and `counts` the facets. */
  matches: null,
  filterError: null,
  /** The card of the row that the keys act on, unless there is a selection. */
  cursor: null,
  /** The positions of the selected rows. */
  selection: new Set(),
  decisions: null,
  /** This number rises with each change to `decisions`. */
  decided: 0,
  decisionsError: null,
  /** The numbers of the lines in the file of corrections that a build would refuse. */
  misfits: [],
};

/** Say whether the rows of the dataset that is shown have texts, or else classes. */
export const hasTexts = () => Boolean(state.dataset?.lines);
export const hasClasses = () => !hasTexts();

const watchers = [];
let isDue = false;

/** Change the state. The watchers run once, after the code that is running now. */
export function update(changes = {}) {
  Object.assign(state, changes);
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    for (const watcher of watchers) watcher();
  });
}

/**
 * Call `react(current)` whenever a value in the list `inputs()` is another than before.
 *
 * `current(promise)` settles as the promise does, or never if the inputs have changed again by then. So a slow answer
 * cannot overwrite a newer one.
 */
export function watch(inputs, react) {
  let last = null;
  watchers.push(() => {
    const now = inputs();
    if (last?.every((value, place) => value === now[place])) return;
    last = now;
    react((promise) => promise.finally(() => last !== now && new Promise(() => {})));
  });
}

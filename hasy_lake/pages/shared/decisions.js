// Decisions about rows, with undo. A decision is `{ action }`, where the action is `keep` or `drop`, or
// `{ action: "relabel", label }` with the name of a class or a row's new text. Null stands for a row that is undecided.

import { h } from "shared/dom.js";
import { counted } from "shared/format.js";
import { icon } from "shared/icons.js";
import { complain, toast } from "shared/toast.js";
import { className } from "shared/widgets.js";

export const ACTIONS = {
  keep: { title: "Keep", done: "Kept", key: "k", tone: "good" },
  relabel: { title: "Relabel", done: "Relabelled", key: "r", tone: "accent", namesClass: true },
  drop: { title: "Drop", done: "Dropped", key: "d", tone: "bad" },
};
/** The actions as they are called for rows that have a text and no class. */
export const TEXT_ACTIONS = { ...ACTIONS, relabel: { title: "Correct", done: "Corrected", key: "e", tone: "accent", icon: "draw" } };

/** The decisions that a store holds, by the key of each row. It sends the event `change` whenever they change. */
export class Decisions extends EventTarget {
  all = new Map();
  #store;
  #actions;
  #history = [];
  #queue = Promise.resolve();

  /**
   * `store.load()` gives every `[key, decision]`. `store.save(changes)` lays such pairs over what the store holds by
   * then, so that it loses nothing from another tab. Either may be asynchronous.
   */
  constructor(store, actions = ACTIONS) {
    super();
    this.#store = store;
    this.#actions = actions;
  }

  get(key) {
    return this.all.get(key) ?? null;
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  /** Read the store again, as is needed at the start and when another tab has written to it. */
  reload() {
    return this.#inTurn(async () => {
      this.all = new Map(await this.#store.load());
    });
  }

  /** Decide about the rows with these keys, and confirm it once it is stored. */
  decide(keys, decision) {
    return this.#inTurn(async () => {
      const before = keys.map((key) => [key, this.get(key)]);
      await this.#save(keys.map((key) => [key, decision]));
      this.#history.push({ before, decision });
      const rows = counted(keys.length, "row");
      const { done = "Cleared the decision on", namesClass } = this.#actions[decision?.action] ?? {};
      toast([`${done} ${rows}`, namesClass ? ` as ${decision.label}` : ""], { action: { title: "Undo", run: () => this.undo() } });
    });
  }

  /** Take back this page's last decision, and resolve to its rows' keys. A row that another tab has changed since stays. */
  undo() {
    return this.#inTurn(async () => {
      if (!this.canUndo) return toast("There is nothing to undo.");
      const { before, decision } = this.#history.at(-1);
      this.all = new Map(await this.#store.load());
      const changes = before.filter(([key]) => isSame(this.get(key), decision));
      await this.#save(changes);
      this.#history.pop();
      toast(changes.length ? `Undid the decision on ${counted(changes.length, "row")}` : "That decision was changed elsewhere, so it stays.");
      return changes.map(([key]) => key);
    });
  }

  async #save(changes) {
    await this.#store.save(changes);
    for (const [key, decision] of changes) {
      if (decision) this.all.set(key, decision);
      else this.all.delete(key);
    }
  }

  /** Do some work after all earlier work, so that quick keys reach the store in their order. A failure is shown. */
  #inTurn(work) {
    this.#queue = this.#queue.then(work).catch(complain).finally(() => this.dispatchEvent(new Event("change")));
    return this.#queue;
  }
}

const isSame = (first, second) => first?.action === second?.action && (first?.label ?? "") === (second?.label ?? "");

/** Show a decision in words. */
export function decisionBadge({ action, label }, actions = ACTIONS) {
  const { done, tone, namesClass } = actions[action];
  return h(`span.badge.${tone}`, namesClass ? [`${done} as`, className({ name: label })] : done);
}

/** Make the buttons Keep, Relabel and Drop, which call `run(action)`. The one of the `current` decision is pressed. */
export function decisionButtons(run, current = null, actions = ACTIONS) {
  return Object.entries(actions).map(([action, { title, key, tone, icon: iconName = action }]) => {
    const attributes = { "aria-label": title, "aria-pressed": `${current?.action === action}`, onclick: () => run(action) };
    return h(`button.button.${tone}`, attributes, icon(iconName), h("span", title), h("kbd", key.toUpperCase()));
  });
}

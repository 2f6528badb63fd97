// The review's decisions in the browser's storage, and as a file of corrections.

/**
 * The decisions about one dataset of one lake, by each row's id. Each is an item of its own, so that two tabs cannot
 * write over each other's. Each also holds the label that its row had, as `given`.
 */
export class Store {
  /** Whether the browser refuses to store. The decisions then last only as long as the page. */
  isFleeting = false;
  #prefix;
  #labels;
  #held = new Map();

  /** `labels` has the label of each row on the page, by its id. */
  constructor(name, labels) {
    this.#prefix = `hasy-lake review ${name} `;
    this.#labels = labels;
  }

  load() {
    this.#withStorage((storage) => {
      const keys = Object.keys(storage).filter((key) => key.startsWith(this.#prefix));
      this.#held = new Map(keys.map((key) => [key.slice(this.#prefix.length), JSON.parse(storage.getItem(key))]));
    });
    // A row whose label has changed since is undecided again, because a build would refuse its line.
    return [...this.#held].filter(([id, { given }]) => (this.#labels.get(id) ?? given) === given);
  }

  save(changes) {
    for (const [id, decision] of changes) {
      const entry = decision && { given: this.#labels.get(id), ...decision };
      if (entry) this.#held.set(id, entry);
      else this.#held.delete(id);
      this.#withStorage((storage) => (entry ? storage.setItem(this.#prefix + id, JSON.stringify(entry)) : storage.removeItem(this.#prefix + id)));
    }
  }

  /** Return the text of a corrections file with every decision that is stored now, by any tab. */
  asCsv() {
    // The apostrophe keeps a spreadsheet from running a label as a formula.
    const cell = (text) => `"${text.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
    const rows = this.load().map(([id, { given, label, action }]) => [id, given, label ?? "", action]).sort();
    return [["id", "given", "suggested", "action"], ...rows].map((row) => `${row.map(cell).join(",")}\n`).join("");
  }

  /** Return the decisions about this page's rows that an earlier release stored, under the dataset's name alone. */
  ofEarlierRelease(dataset) {
    const found = new Map();
    this.#withStorage((storage) => {
      for (const { key, action, name } of JSON.parse(storage.getItem(`hasy-lake review ${dataset}`) ?? "[]")) {
        const [id, given] = JSON.parse(key);
        if (this.#labels.get(id) === given) found.set(id, name ? { action, label: name } : { action });
      }
    });
    return [...found];
  }

  #withStorage(work) {
    try {
      if (!this.isFleeting) work(localStorage);
    } catch {
      this.isFleeting = true;
    }
  }
}

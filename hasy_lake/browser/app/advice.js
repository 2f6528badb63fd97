// What to run when a view needs something that the lake does not have yet.

import { askAbout } from "app/server.js";
import { state } from "app/state.js";
import { h } from "shared/dom.js";
import { emptyState, snippet } from "shared/widgets.js";

/** Show the dataset's commands with these names. Models and maps are made from the published dataset. */
export function commands(...names) {
  const { commands: known, is_published } = state.dataset;
  return snippet([...(is_published ? [] : ["build"]), ...names].map((name) => known[name]).join("\n"));
}

function advice(iconName, title, text, ...names) {
  return emptyState(iconName, title, text, commands(...names), h("small.quiet", "This page notices when it is done."));
}

export const modelAdvice = (iconName, purpose) => advice(iconName, "No model yet", `Train one on \`${state.dataset.name}\` to ${purpose}.`, "train");

export const mapAdvice = () => advice("map", "No map yet", `A map of \`${state.dataset.name}\` puts images that look alike side by side. Add \`--all\` to map every row.`, "embed");

/** Resolve to the advice for an order that takes a network's guesses. */
export async function guessesAdvice() {
  const hasNetwork = (await askAbout("models").catch(() => [])).some((model) => model.is_network);
  const text = "This order takes a model's guesses for every row.";
  return advice("models", "No guesses yet", text, ...(hasNetwork ? ["guess"] : ["train", "guess"]));
}

/** Show why a view could not be loaded. */
export const failed = (error) => emptyState("alert", "This cannot be shown", error.message);

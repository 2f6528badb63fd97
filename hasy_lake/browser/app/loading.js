// Keeping the state in step with the address and with the lake, which a build may change at any time.

import { filter, filterKey, get, go } from "app/address.js";
import { ask, askAbout, unpacked } from "app/server.js";
import { state, update, watch } from "app/state.js";
import { ACTIONS, Decisions, TEXT_ACTIONS } from "shared/decisions.js";
import { toast } from "shared/toast.js";

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export function startLoading() {
  watch(() => [get("dataset")], followLake);
  watch(() => [state.lake?.about, state.lake?.revision], loadDataset);
  watch(() => [state.decisions, state.lake?.decisions], () => state.decisions?.reload());
  watch(() => [state.dataset, filterKey(), get("sort"), state.decided], loadMatches);
  update();
}

async function followLake(current) {
  const dataset = get("dataset");
  update({ dataset: null, failure: null, matches: null, decisions: null, misfits: [], decisionsError: null, cursor: null, selection: new Set() });
  update({ lake: state.lake && { ...state.lake, about: null } });
  for (;;) {
    if (!document.hidden || !state.dataset) {
      const lake = await current(ask("changes", { dataset })).catch(() => null);
      update({ lake: lake ? { ...lake, about: dataset } : state.lake, isOffline: !lake });
      if (!dataset && lake?.datasets.length) return go({ dataset: lake.datasets[0] }, { replace: true });
    }
    await current(pause(1000 * (state.lake?.seconds ?? 2)));
  }
}

async function loadDataset(current) {
  if (!state.lake?.about) return;
  const before = state.dataset;
  try {
    const dataset = await current(ask("description", { dataset: state.lake.about }));
    if (before?.build !== dataset.build) {
      update({ matches: null, cursor: null, selection: new Set(), decisions: decisionsAbout(dataset) });
    }
    if (before && before.build !== dataset.build) toast(`\`${dataset.name}\` has been built anew. These are its new rows.`);
    update({ dataset, failure: null });
  } catch (failure) {
    update({ failure });
  }
}

function decisionsAbout(dataset) {
  async function load() {
    const { listed = [], misfits = [], error = null } = await askAbout("decisions", {}, dataset).catch((error) => ({ error }));
    if (state.decisions === decisions) update({ misfits, decisionsError: error });
    return listed;
  }
  const decisions = new Decisions({ load, save: (changes) => askAbout("decide", { changes }, dataset) }, dataset.lines ? TEXT_ACTIONS : ACTIONS);
  let written = "[]";
  decisions.addEventListener("change", () => {
    const before = written;
    written = JSON.stringify([...decisions.all]);
    if (written !== before) update({ decided: state.decided + 1 });
  });
  return decisions;
}

async function loadMatches(current) {
  if (!state.dataset) return;
  const [key, sort] = [filterKey(), state.dataset.sorts.includes(get("sort")) ? get("sort") : state.dataset.sorts[0]];
  // After a decision only the counts are likely to change, and they can wait for a run of keys to end.
  if (state.matches?.key === key + sort) await current(pause(250));
  try {
    const { order, counts } = await current(askAbout("rows", { filter: filter(), sort }));
    update({ matches: { key: key + sort, order: unpacked(order, Int32Array), counts }, filterError: null });
  } catch (filterError) {
    update({ filterError });
  }
}

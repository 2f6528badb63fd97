// The app: its parts, put together.

import { bindActions, selectionBar } from "app/acting.js";
import { view } from "app/address.js";
import { failed } from "app/advice.js";
import { drawView } from "app/draw.js";
import { gallery } from "app/gallery.js";
import { banner, header } from "app/header.js";
import { startLoading } from "app/loading.js";
import { mapView } from "app/map.js";
import { modelsView } from "app/models.js";
import { panel } from "app/panel.js";
import { sidebar } from "app/sidebar.js";
import { hasTexts, state, watch } from "app/state.js";
import { toolbar } from "app/toolbar.js";
import { fill, h } from "shared/dom.js";
import { emptyState, snippet } from "shared/widgets.js";

startLoading();
const top = header();
bindActions();
const status = h("div.status");
const workspace = h("div.workspace");

watch(() => [state.dataset, state.failure, state.lake?.datasets.length, view()], () => {
  const { dataset, failure, lake } = state;
  Object.assign(document.body.dataset, { view: view(), ink: dataset?.ink ?? "", target: hasTexts() ? "text" : "class" });
  workspace.hidden = !dataset || Boolean(failure);
  status.hidden = !workspace.hidden;
  if (lake?.datasets.length === 0) fill(status, emptyState("cut", "The lake has no dataset yet", "Build one, and it appears here.", snippet(lake.build_command)));
  else fill(status, failure ? failed(failure) : h("div.spinner", { role: "status", "aria-label": "Loading" }));
});

const [map, mapMenus] = mapView();
const main = h("main", toolbar(mapMenus), map, gallery(), modelsView(), drawView(), selectionBar());
document.body.append(top, banner(), status, fill(workspace, sidebar(), main, panel()));

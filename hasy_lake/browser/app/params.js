// The dialog that turns a filter or a selection, with the decisions, into the params of a curated dataset.

import { filter, isFiltered } from "app/address.js";
import { askAbout } from "app/server.js";
import { state } from "app/state.js";
import { openDialog } from "shared/dialog.js";
import { fill, h, prose } from "shared/dom.js";
import { counted } from "shared/format.js";
import { snippet } from "shared/widgets.js";

export function offerParams() {
  const { dataset, selection, decisions } = state;
  const isCut = selection.size > 0 || isFiltered();
  if (!isCut && !decisions.all.size) {
    return openDialog("Make a dataset", h("p.quiet", "Filter or select some rows, or decide about some. This then gives you the params of a dataset that holds the result."));
  }
  const field = (value) => h("input.field", { value, oninput: show, autocapitalize: "off", spellcheck: "false" });
  const name = field(freeName(`${dataset.name}-${isCut ? "cut" : "fixed"}`));
  const credit = Object.assign(field(localStorage.getItem("credit") ?? ""), { placeholder: "Your name" });
  const applies = h("input", { type: "checkbox", checked: true, onchange: show });
  const [applied, result] = [h("div.steps", { hidden: true }), h("div.steps")];
  let asked = 0;

  async function show() {
    const mine = ++asked;
    localStorage.setItem("credit", credit.value);
    credit.disabled = !applies.checked;
    const fields = { name: name.value.trim(), filter: filter(), selection: [...selection], credit: applies.checked ? credit.value.trim() || credit.placeholder : null };
    const content = await askAbout("params", fields).then(steps, (error) => h("p.notice.bad", prose(error.message)));
    if (mine === asked) fill(result, content);
  }

  const rows = selection.size ? "the selected rows" : isCut ? "the rows that meet the filter" : "every row";
  openDialog(
    "Make a dataset",
    h("p.quiet", prose(`It takes ${rows} from \`${dataset.name}\`, which stays as it is.`)),
    h("div.fields", h("label", "Name", name), decisions.all.size > 0 && h("label", "Corrections by", credit)),
    decisions.all.size > 0 && h("label.applies", applies, h("span", prose(`Apply ${counted(decisions.all.size, "decision")} from \`${dataset.corrections}\``))),
    result,
    applied,
  ).style.setProperty("--width", "600px");
  show();
  if (decisions.all.size) showAppliers(applied);
}

async function showAppliers(element) {
  const { names, command } = await askAbout("appliers").catch(() => ({ names: [] }));
  const text = `The params already apply these decisions in ${names.map((name) => `\`${name}\``).join(", ")}. A build takes up the new ones.`;
  fill(element, h("p", prose(text)), snippet(command ?? "")).hidden = !names.length;
}

function steps({ line, rows, file, command }) {
  return [
    h("p", prose(`Paste this line under \`datasets:\` in \`${file}\`.`)),
    snippet(`${line}\n`),
    h("p", `Then build it. It will have ${counted(rows, "row")}.`),
    snippet(command),
  ];
}

function freeName(stem) {
  let name = stem;
  for (let number = 2; state.lake.datasets.includes(name); number++) name = `${stem}-${number}`;
  return name;
}

from playwright.sync_api import expect

from hasy_lake.pages import assets

MAIN = """\
import { Decisions } from "shared/decisions.js";
import { h } from "shared/dom.js";
import { bindKeys } from "shared/keys.js";
import { pickClass } from "shared/picker.js";
import { Scatter } from "shared/scatter.js";

const stored = new Map();
const save = (changes) => changes.forEach(([key, value]) => (value ? stored.set(key, value) : stored.delete(key)));
const decisions = new Decisions({ load: () => stored, save });
const output = document.body.appendChild(h("output"));
decisions.addEventListener("change", () => (output.textContent = decisions.get("a")?.label ?? "undecided"));
const classes = [{ name: "<b>x", rows: 1 }, { name: "<b>", rows: 2 }, { name: "empty", rows: 0 }];
const relabel = async () => decisions.decide(["a"], { action: "relabel", label: await pickClass("Relabel", classes) });
bindKeys("Decide", [{ keys: ["r"], run: relabel }, { keys: ["u"], run: () => decisions.undo() }]);
const onTap = (point) => (output.textContent = `point ${point}`);
document.body.append(h("div", { style: "height: 300px" }, new Scatter([0, 1, 2], [0, 1, 2], { onTap }).canvas));
"""


def test_one_file_holds_the_shared_modules_and_they_work_offline(page, tmp_path):
    (tmp_path / "main.js").write_text(MAIN)
    scripts = assets.scripts("own/main.js", {"own": tmp_path})
    (tmp_path / "page.html").write_text(f"<!doctype html>{assets.styles('shared/base.css')}<body>{scripts}")
    page.goto((tmp_path / "page.html").as_uri())

    page.keyboard.press("r")
    expect(page.get_by_role("option")).to_have_count(2)
    page.keyboard.type("<b>\n")
    expect(page.locator("output")).to_have_text("<b>")
    assert page.locator("b").count() == 0
    page.keyboard.press("u")
    expect(page.locator("output")).to_have_text("undecided")
    page.locator("canvas").click()
    expect(page.locator("output")).to_have_text("point 1")

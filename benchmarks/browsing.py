"""How long `hasy-lake browse` keeps a person waiting in Chromium, and how much memory its server takes.

    python -m benchmarks.browsing LAKE DATASET

The lake is not changed. The map that is panned has a point for every row, at made-up coordinates: a cloud for each
class. Similar images go by the dataset's model if it has one, and else by an index that may take minutes to make.

Beside each wait stands the processor time of the server and the browser together. On a busy machine that is the better
guide to the wait on an idle one.
"""

import json
import os
import shutil
import signal
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from subprocess import PIPE

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
from playwright.sync_api import Page, sync_playwright

from hasy_lake.lake.paths import Lake
from hasy_lake.storage import Location
from hasy_lake.views.browsing.dataset import OpenDataset

REPEATS = 5
FRAMES = 60
SCREENS = 30
COMMAND = "from hasy_lake.cli.main import app; app()"
FLAGS = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server", "--disable-gpu"]

FILLED = "document.querySelector('.tile img') && !document.querySelector('.tile.waiting')"
UNTIL = """const until = (isDone) => new Promise((resolve) => {
  const check = () => isDone() && (observer.disconnect(), resolve());
  const observer = new MutationObserver(check);
  observer.observe(document, { childList: true, subtree: true, attributes: true });
  check();
});"""
"""A wait that costs the page nothing. Playwright's own would ask again and again, and be counted."""
PAN = """async (frames) => {
  const canvas = document.querySelector(".scatter");
  canvas.setPointerCapture = () => {};
  const send = (type, x) => canvas.dispatchEvent(new PointerEvent(type, { clientX: 700 + x, clientY: 450 }));
  send("pointerdown", 0);
  for (let frame = 1; frame <= frames; frame++) {
    send("pointermove", 150 * Math.sin(frame / 10));
    await new Promise(requestAnimationFrame);
  }
  send("pointerup", 0);
}"""


def with_whole_map(lake: Path, dataset: OpenDataset, folder: Path) -> None:
    """Fill a folder with links to a lake's parts, and with a made-up map of every row in place of its maps."""
    for part in lake.iterdir():
        if part.name != "maps":
            (folder / part.name).symlink_to(part.resolve())
    random = np.random.default_rng(0)
    x, y = random.uniform(-50, 50, (2, len(dataset.names)))[:, dataset.labels] + random.normal(0, 2, (2, len(dataset)))
    (out := folder / "maps" / "made-up").mkdir(parents=True)
    pq.write_table(pa.table({"id": dataset.table["id"], "x": x, "y": y}), out / "map.parquet")
    metrics = {"dataset": dataset.name, "points": len(dataset), "rows_digest": dataset.published.rows_digest}
    (out / "metrics.json").write_text(json.dumps(metrics))


def processor_seconds() -> float:
    """Return the processor time of the server and the browser. Playwright's own process is left out."""
    children = (child for child in psutil.Process().children(recursive=True) if "node" not in child.name())
    return sum(sum(child.cpu_times()[:2]) for child in children)


def report(title: str, *actions: Callable[[], object], frames: int = 1) -> None:
    """Print the median time of some actions, or that of one of their `frames`."""
    times = []
    for action in actions:
        before, start = processor_seconds(), time.perf_counter()
        action()
        times.append((time.perf_counter() - start, processor_seconds() - before))
    waited, processor = (1000 * statistics.median(each) / frames for each in zip(*times, strict=True))
    print(f"{title:<44}{waited:>9,.0f} ms {processor:>9,.0f} ms of processor time", flush=True)


def act(page: Page, script: str, is_done: str) -> None:
    """Run a script in the page, and wait until a condition holds."""
    page.evaluate(
        f"async () => {{ {UNTIL} const $ = (s) => document.querySelector(s); {script}; await until(() => {is_done}); }}"
    )


def go(page: Page, changes: dict[str, str | None], is_done: str = FILLED) -> None:
    """Change the page's address as its own controls do, and wait for other tiles or for another condition."""
    script = f"const old = $('.tile'); (await import('app/address.js')).go({json.dumps(changes)})"
    act(page, script, f"!old?.isConnected && {FILLED}" if is_done == FILLED else is_done)


def time_gallery(page: Page, dataset: OpenDataset) -> None:
    largest = [dataset.names[label] for label in np.argsort(-np.bincount(dataset.labels))[:REPEATS]]
    report("A filter by class", *(partial(go, page, {"class": name}) for name in largest))
    conditions = [f"label % 7 = {rest} and not leaked" for rest in range(REPEATS + 1)]
    report("The first condition", partial(go, page, {"class": None, "where": conditions.pop()}))
    report("A later condition", *(partial(go, page, {"where": where}) for where in conditions))
    report("A condition on every id", partial(go, page, {"where": "id like '%77%'"}))
    go(page, {"where": None})
    jump = "const old = $('.tile'); $('.gallery').scrollBy(0, $('.gallery').scrollHeight / 40)"
    report("A jump of the scroll bar", *[partial(act, page, jump, f"!old.isConnected && {FILLED}")] * SCREENS)


def time_similar(page: Page, dataset: OpenDataset) -> None:
    def ask(id: str) -> None:
        question = f"(await import('app/server.js')).askAbout('similar', {json.dumps({'id': id, 'start': True})})"
        act(page, f"while ((await {question}).state !== 'ready');", "true")

    first, *others = dataset.ids_at(dataset.shuffled[: REPEATS + 1])
    report("Making or opening the index", partial(ask, first))
    report("Similar images, once indexed", *(partial(ask, id) for id in others))


def time_map(page: Page) -> None:
    report("Opening the map", partial(go, page, {"view": "map"}, "$('.legend summary')"))
    report("A frame of panning, as dots", *[partial(page.evaluate, PAN, FRAMES)] * 3, frames=FRAMES)
    zoom = "for (const _ of [1, 2, 3]) $('[aria-label=\"Zoom in\"]').click()"
    report("Zooming in to images", partial(act, page, zoom, "$('.scatter').dataset.images > 0"))
    report("A frame of panning, as images", *[partial(page.evaluate, PAN, FRAMES)] * 3, frames=FRAMES)


def main(lake: str, name: str) -> None:
    dataset = OpenDataset(Lake(Location.parse(lake)), name)
    print(f"{name}: {len(dataset):,} rows; a load of {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        with_whole_map(Path(lake), dataset, Path(folder))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.set_default_timeout(0)
        servers = []

        def start() -> None:
            command = [sys.executable, "-c", COMMAND, "browse", name, "--no-browser", "--lake", folder]
            servers.append(psutil.Popen([*command, "--corrections", folder], stdout=PIPE, text=True))
            page.goto(servers[0].stdout.readline().split()[1])
            act(page, "", FILLED)

        def show_memory(when: str) -> None:
            print(f"{f'The server {when}':<44}{servers[0].memory_info().rss / 1e6:>9,.0f} MB")

        try:
            report("From the command to the first images", start)
            show_memory("by then")
            time_gallery(page, dataset)
            time_map(page)
            show_memory("after the gallery and the map")
            time_similar(page, dataset)
            show_memory("with the index")
        finally:
            for server in servers:
                server.send_signal(signal.SIGINT)
                server.wait()


if __name__ == "__main__":
    main(*sys.argv[1:])

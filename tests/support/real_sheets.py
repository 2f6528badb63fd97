"""Real pages: the settings of each, its written cells, and the config of MNIST-MIX that has its script."""


def sheet(rows, columns, cycle, by="row", **more):
    grid = {"rows": rows, "columns": columns}
    return {"format": "sheets", "ink": "dark", "grid": grid, "labels": {"by": by, "cycle": list(cycle)}, **more}


SHEETS = {
    "kannada-ruled.png": (sheet(40, 32, range(10)), 1280, "kannada"),
    "kannada-broken-lines.tif": (sheet(40, 32, range(10)), 1280, "kannada"),
    "kannada-frame-only.png": (sheet(40, 32, range(10)), 1280, "kannada"),
    "latin-unruled.jpg": (sheet(10, 10, "1234567890"), 100, "mnist"),
    "gujarati-one-row.png": (sheet(1, 10, range(10), "column"), 10, None),
    "persian-photo.jpg": (sheet(21, 14, [0, 1, *[None] * 17, 2, 3], skip=[{"columns": "0-1, 12-13"}]), 40, "hoda"),
}

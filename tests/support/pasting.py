"""Following a page's advice as a user does."""

import json


def paste_under_datasets(bench, line):
    """Write the bench's params with `datasets` as a block, and add the line to it."""
    file = bench.folder / "params.yaml"
    params = json.loads(file.read_text())
    entries = [f"  {name}: {json.dumps(entry)}" for name, entry in params.pop("datasets").items()]
    others = [f"{key}: {json.dumps(value)}" for key, value in params.items()]
    file.write_text("\n".join([*others, "datasets:", *entries, line, ""]))
    return bench

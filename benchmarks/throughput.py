"""Images a second: the product's epochs, with augmentation, validation and checkpoints, beside a bare `model.fit`.

python -m benchmarks.throughput LAKE/published/hasy
"""

import sys
import tempfile
import time

from hasy_lake.models.samples import Samples
from hasy_lake.releases.version import Version
from hasy_lake.storage import Location
from hasy_lake.training import batch_norm, fitting
from hasy_lake.training.devices import find_device
from hasy_lake.training.networks import NETWORKS
from hasy_lake.training.validation import hold_out

EVERY = 5
"""One training image in this many is used."""

if __name__ == "__main__":
    version = Version.at(Location.parse(sys.argv[1]))
    network = NETWORKS["default"]
    rows = Samples.load(version, None, "train")
    train, validation = (
        (part.images, part.labels) for part in hold_out(rows[rows.ranks(0) % EVERY == 0], version.summary.names, 0)
    )
    model = batch_norm.fused(network.build(32, "dark", len(version.summary.names), find_device().policy))
    with tempfile.TemporaryDirectory() as folder:
        checkpoint = fitting.Checkpoint(Location(f"{folder}/checkpoint.npz"), "")
        save = fitting.Checkpoint.save
        ends = []

        def save_and_note_time(*arguments: object) -> None:
            save(*arguments)
            ends.append(time.perf_counter())

        fitting.Checkpoint.save = save_and_note_time
        history = fitting.fit(model, network, train, validation, paper=255, epochs=4, seed=0, checkpoint=checkpoint)
    # The first epoch also compiles the model, and the last has no augmentation to prepare.
    ours = 2 * history[0].images / (ends[2] - ends[0])
    model.fit(train[0][:256], train[1][:256], batch_size=network.batch_size, verbose=0)
    start = time.perf_counter()
    model.fit(*train, batch_size=network.batch_size, epochs=2, verbose=0)
    bare = 2 * len(train[0]) / (time.perf_counter() - start)
    print(f"hasy-lake {ours:.0f}, bare {bare:.0f} images a second: {ours / bare:.0%}")

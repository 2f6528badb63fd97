"""Spark's own Python daemon, made quicker to start. The engine names it for a local master."""

import gc
import sys


def prefer_installed_pyspark() -> None:
    """Take the zipped copy that Spark puts first off the path, where it belongs to this Python's own pyspark.

    Every process would compile its sources anew, and every task would read the indexes of the zip and of a jar again.
    """
    for path in list(sys.path):
        site, _, inside = path.partition("/pyspark/")
        if site in sys.path and inside.endswith((".zip", ".jar")):
            sys.path.remove(path)
            sys.path_importer_cache.pop(path, None)


if __name__ == "__main__":
    prefer_installed_pyspark()
    # A task makes millions of small objects and no cycles, and the daemon collects between tasks.
    gc.set_threshold(1_000_000)

    from pyspark.daemon import manager

    manager()

"""Spark's own Python daemon, made quicker to start. The engine names it for a local master."""

import gc
import sys


def prefer_installed_pyspark() -> None:
    """Remove from `sys.path` the zips and jars that Spark has added, if they lie inside this Python's own pyspark.

    With them on the path, every process would compile pyspark's sources anew, and every task would read their indexes.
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

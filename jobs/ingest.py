"""spark-submit jobs/ingest.py [SOURCE...] [--params FILE] [--lake URI]"""

from hasy_lake.cli.job import run

if __name__ == "__main__":
    run("ingest")

"""spark-submit jobs/audit.py [DATASET...] [--params FILE] [--lake URI]"""

from hasy_lake.cli.job import run

if __name__ == "__main__":
    run("audit")

"""python jobs/train.py [NAME...] [--params FILE] [--lake URI], for the entries under `train` in the params file"""

from hasy_lake.cli.job import run

if __name__ == "__main__":
    run("train")

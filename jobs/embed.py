"""python jobs/embed.py [NAME...] [--params FILE] [--lake URI], for the entries under `embed` in the params file"""

from hasy_lake.cli.job import run

if __name__ == "__main__":
    run("embed")

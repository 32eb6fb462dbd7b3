"""`spark-submit jobs/report.py FLAGS` does what `mtm report FLAGS` does."""

import sys

from mtm.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["report", *sys.argv[1:]]))

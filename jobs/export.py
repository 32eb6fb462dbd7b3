"""`spark-submit jobs/export.py FLAGS` does what `mtm export FLAGS` does."""

import sys

from mtm.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["export", *sys.argv[1:]]))

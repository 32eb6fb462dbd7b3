"""`spark-submit jobs/topics.py FLAGS` does what `mtm topics FLAGS` does."""

import sys

from mtm.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["topics", *sys.argv[1:]]))

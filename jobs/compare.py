"""`spark-submit jobs/compare.py FLAGS` does what `mtm compare FLAGS` does."""

import sys

from mtm.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["compare", *sys.argv[1:]]))

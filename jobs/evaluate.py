"""`spark-submit jobs/evaluate.py FLAGS` does what `mtm evaluate FLAGS` does."""

import sys

from mtm.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["evaluate", *sys.argv[1:]]))

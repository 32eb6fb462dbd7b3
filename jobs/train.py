"""`spark-submit jobs/train.py FLAGS` does what `mtm train FLAGS` does."""

import sys

from mtm.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))

"""`spark-submit jobs/curate.py FLAGS` does what `mtm curate FLAGS` does."""

import sys

from mtm.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["curate", *sys.argv[1:]]))

"""`spark-submit jobs/demo.py FLAGS` does what `mtm demo FLAGS` does."""

import sys

from mtm.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["demo", *sys.argv[1:]]))

"""`spark-submit jobs/tune.py FLAGS` does what `mtm tune FLAGS` does."""

import sys

from mtm.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["tune", *sys.argv[1:]]))

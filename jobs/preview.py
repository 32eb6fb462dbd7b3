"""`spark-submit jobs/preview.py FLAGS` does what `mtm preview FLAGS` does."""

import sys

from mtm.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["preview", *sys.argv[1:]]))

"""`spark-submit jobs/search.py FLAGS` does what `mtm search FLAGS` does."""

import sys

from mtm.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["search", *sys.argv[1:]]))

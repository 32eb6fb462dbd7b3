"""`spark-submit jobs/link.py FLAGS` does what `mtm link FLAGS` does."""

import sys

from mtm.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["link", *sys.argv[1:]]))

"""`spark-submit jobs/dictionary.py FLAGS` does what `mtm dictionary FLAGS` does."""

import sys

from mtm.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["dictionary", *sys.argv[1:]]))

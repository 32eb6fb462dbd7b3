"""`spark-submit jobs/infer.py FLAGS` does what `mtm infer FLAGS` does."""

import sys

from mtm.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["infer", *sys.argv[1:]]))

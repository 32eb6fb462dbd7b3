"""`python -m mtm`."""

import sys

from mtm.cli.main import main

sys.exit(main())

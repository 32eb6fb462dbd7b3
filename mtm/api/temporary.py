"""Where a run goes when it is given no output."""

import atexit
import shutil
import tempfile


def temporary_folder() -> str:
    """It lasts as long as the process."""
    folder = tempfile.mkdtemp(prefix="mtm-run-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder

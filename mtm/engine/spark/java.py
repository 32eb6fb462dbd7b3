"""Find a Java that Spark can run on, before Spark fails with a traceback."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from mtm.errors import UserError

OLDEST_JAVA = 17
CHECKOUT = Path(__file__).resolve().parents[3]


def require_java() -> None:
    """Leave JAVA_HOME so that Spark starts a recent enough Java, or raise UserError.

    Tries JAVA_HOME, PATH, the running environment (conda's, not activated) and the checkout's `.java/`, in that order.
    """
    faults = []
    if java_home := os.environ.get("JAVA_HOME"):
        fault = _fault(shutil.which("java", path=Path(java_home, "bin")))
        if fault is None:
            return
        faults.append(f"JAVA_HOME ({java_home}) has {fault}")

    fault = _fault(shutil.which("java"))
    if fault is None:
        os.environ.pop("JAVA_HOME", None)  # Spark looks on PATH only when this is unset
        return
    faults.append(f"PATH has {fault}")

    for home in (Path(sys.prefix), CHECKOUT / ".java"):
        if _fault(shutil.which("java", path=home / "bin")) is None:
            os.environ["JAVA_HOME"] = str(home)
            return

    raise UserError(
        f"Spark needs Java {OLDEST_JAVA} or later, but {' and '.join(faults)}: install it (for example "
        f"`apt install default-jre-headless` or `conda install -c conda-forge openjdk={OLDEST_JAVA}`) "
        "or set JAVA_HOME to its folder. On one machine, --engine local needs no Java."
    )


def _fault(java: str | None) -> str | None:
    """What stops Spark from using this program, or None when it will do."""
    if java is None:
        return "no Java"
    try:
        banner = subprocess.run([java, "-version"], capture_output=True, text=True, errors="replace").stderr
    except OSError:
        banner = ""
    version = re.search(r'version "(?:1\.)?(\d+)', banner)  # Java 8 calls itself 1.8
    if version is None:
        return "a Java that does not start"
    return f"Java {version[1]}" if int(version[1]) < OLDEST_JAVA else None

"""One job at a time on an output folder.

A job writes a claim of its own and then looks for others', which needs nothing that an object store lacks. Of two jobs
that start together both may give way, but never neither.
"""

import json
import os
import socket
import threading
import time
import uuid
from contextlib import suppress
from typing import Any, Self

from mtm.errors import Busy
from mtm.storage import Location

RENEW_SECONDS, EXPIRY_SECONDS = 20, 300


class Lock:
    def __init__(self, claims: Location, output: Location) -> None:
        self._claims, self._output = claims, output
        self._own = claims / uuid.uuid4().hex
        self._released = threading.Event()
        self._renewer = threading.Thread(target=self._renew, daemon=True)

    def check_free(self) -> list[Location]:
        """Raises Busy if another job is alive. Returns the claims of those that are not."""
        others = [claim for claim in self._claims.children() if claim != self._own and not claim.name.startswith(".")]
        for claim in others:
            with suppress(FileNotFoundError, ValueError):  # just released, or cut short by a crash
                owner = json.loads(claim.read_bytes())
                if _is_alive(owner):
                    raise Busy(
                        f"another job (process {owner['pid']} on {owner['host']}) has the lock on {self._output}: wait "
                        f"for it, or if it has died, for its lock to expire within {EXPIRY_SECONDS // 60} minutes"
                    )
        return others

    def check_held(self) -> None:
        if not self._own.exists():
            raise Busy(f"this job lost its lock on {self._output}: another took the folder over, or it was deleted")

    def __enter__(self) -> Self:
        self._claim()
        try:
            for claim in self.check_free():
                claim.delete()
        except BaseException:
            self._own.delete()
            raise
        self._renewer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._released.set()
        self._renewer.join()
        self._own.delete()

    def _claim(self) -> None:
        self._own.write_bytes(json.dumps(_machine() | {"pid": os.getpid(), "renewed": time.time()}).encode())

    def _renew(self) -> None:
        while not self._released.wait(RENEW_SECONDS):
            with suppress(OSError):  # the next try may work, and the lock outlasts many
                if self._own.exists():
                    self._claim()


def _machine() -> dict[str, Any]:
    """Containers may share a host name and still not see each other's processes."""
    namespace = "/proc/self/ns/pid"
    return {"host": socket.gethostname(), "namespace": os.stat(namespace).st_ino if os.path.exists(namespace) else 0}


def _is_alive(owner: dict[str, Any]) -> bool:
    if _machine().items() <= owner.items():
        try:
            os.kill(owner["pid"], 0)
        except ProcessLookupError:
            return False
        except PermissionError:  # another user's
            pass
    return time.time() - owner["renewed"] < EXPIRY_SECONDS

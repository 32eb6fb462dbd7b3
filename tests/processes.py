"""Servers on loopback, and other processes that a test starts."""

import socket
import time
from contextlib import closing, suppress

import psutil

PATIENCE = 180  # seconds, after which a test fails and does not hang


def free_port():
    with closing(socket.create_server(("127.0.0.1", 0))) as listener:
        return listener.getsockname()[1]


def stop(process):
    children = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.wait()
    for child in children:
        with suppress(psutil.NoSuchProcess):
            child.kill()


def wait_for(log, words):
    deadline = time.monotonic() + PATIENCE
    while words not in log.read_text():
        assert time.monotonic() < deadline, log.read_text()
        time.sleep(0.2)


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def survivors(pids):
    """Those that do not end by themselves."""
    deadline = time.monotonic() + PATIENCE / 6
    while (running := list(filter(is_running, pids))) and time.monotonic() < deadline:
        time.sleep(0.1)
    return running

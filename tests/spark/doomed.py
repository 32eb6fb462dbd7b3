"""`python doomed.py POINT HOW FLAGS` runs mtm, and ends it when it is about to save that stage, or in publishing."""

import os
import signal
import sys

from pyspark import SparkContext

from mtm.cli.main import main
from mtm.runs.checkpoints import Checkpoints
from mtm.storage import Location

point, how, *flags = sys.argv[1:]
save, move_to = Checkpoints.save, Location.move_to


def end():
    if how == "JVM":
        SparkContext._gateway.proc.kill()
        SparkContext._gateway.proc.wait()
    else:
        os.kill(os.getpid(), signal.Signals[how])


def doomed_save(checkpoints, name, value):
    if name == point and (name != "sample" or checkpoints.load(name)):  # let one round be saved
        end()
    save(checkpoints, name, value)


def doomed_move(source, target):
    if point == "publishing" and source.name == "posts":
        end()
    move_to(source, target)


if "PYSPARK_GATEWAY_PORT" in os.environ:  # the last driver's context is still running in this JVM
    SparkContext._ensure_initialized()
    companion = getattr(SparkContext._jvm.org.apache.spark, "SparkContext$")
    if (orphan := getattr(companion, "MODULE$").getActive()).isDefined():
        orphan.get().stop()
Checkpoints.save, Location.move_to = doomed_save, doomed_move
sys.exit(main(flags))

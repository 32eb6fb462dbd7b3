"""Measures of a finished run. Nothing here starts Spark."""

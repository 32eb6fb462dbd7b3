"""The run folder: schemas, writing and opening."""

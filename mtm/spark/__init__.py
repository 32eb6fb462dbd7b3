"""Only the worker daemon: clusters' settings name it as `mtm.spark.daemon`."""

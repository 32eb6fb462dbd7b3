"""The Spark layer: it moves data and schedules tasks, and leaves the work to the other packages."""

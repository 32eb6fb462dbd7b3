"""Files to posts, and dictionary files to word pairs. Nothing here knows Spark."""

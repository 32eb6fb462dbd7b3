"""Posts to words, with their language, stem and offsets. No Spark."""

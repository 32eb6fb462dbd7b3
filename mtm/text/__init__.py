"""Posts to words, with their language, stem and offsets. Other packages use `analyzer` and `profile`."""

"""The tables of a curated run, from those of the run that it was made of."""

"""The fitted model: scoring, and its files."""

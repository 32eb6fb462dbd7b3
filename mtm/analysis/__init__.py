"""What a run says of its topics: summaries, search, evaluation and the report."""

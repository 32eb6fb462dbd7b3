"""Links between documents in different languages: planning their search, and their weights."""

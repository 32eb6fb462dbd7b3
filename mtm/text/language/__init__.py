"""Identifying the language of a post, and of each word of a mixed post."""

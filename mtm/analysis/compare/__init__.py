"""Comparing the topics of groups of posts."""

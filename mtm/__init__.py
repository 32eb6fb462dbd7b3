"""Multilingual topic models for social media, on Spark."""

"""The stages of a job, each written once against an engine."""

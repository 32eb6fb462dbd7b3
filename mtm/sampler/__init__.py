"""Gibbs sampling of one shard: tables, priors, the schedule and the start."""

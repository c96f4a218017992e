"""Checkpoints, baselines and users' own policies."""

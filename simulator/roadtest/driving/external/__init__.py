"""Trajectories that were driven elsewhere: reading them, checking them, and making rollouts of them."""

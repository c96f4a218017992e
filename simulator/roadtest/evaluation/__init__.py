"""The rollout loop, stored trajectories, and the metrics made from them."""
